#pragma once

#include <pinn/prediction/inference.hpp>

namespace pinn::detail {

/// Returns the residuals, a column for each equation, at `rows` of points with their data.
/// Collective, as `predict` is.
[[nodiscard]] Tensor residuals_at(const Runtime& runtime, const Network& network,
                                  const Tensor& rows, const DataResidual& residual);

}  // namespace pinn::detail
