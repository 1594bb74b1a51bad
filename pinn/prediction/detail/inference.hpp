#pragma once

#include <pinn/prediction/inference.hpp>

namespace pinn::detail {

/// Collective, as `predict` is. A column for each equation, at `rows` of points with their data.
[[nodiscard]] Tensor residuals_at(const Runtime& runtime, const Network& network,
                                  const Tensor& rows, const DataResidual& residual);

}  // namespace pinn::detail
