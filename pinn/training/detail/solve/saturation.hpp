// Hidden layers that have saturated give a constant. They also distort the terms' sizes, and hide
// from a linearisation what that constant lacks, so a new network has to judge it.
#pragma once

#include <optional>

#include <pinn/training/detail/solve/estimate.hpp>

namespace pinn::detail {

/// Collective. If all of the network's outputs are about constant and a new network shows that
/// they miss a term, this returns the `residuals` relative to the terms' sizes for that network.
[[nodiscard]] std::optional<ByEquation> unmet_by_a_constant(const Evidence& evidence,
                                                            const ByEquation& residuals);

}  // namespace pinn::detail
