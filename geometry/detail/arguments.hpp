// Checks of what users pass. Each throws std::invalid_argument, and calls the argument `what`.
#pragma once

#include <string_view>
#include <vector>

#include <pinn/geometry/detail/atlas.hpp>

namespace pinn::detail {

/// Returns `x` as a vector, if it has `dim` finite coordinates.
[[nodiscard]] Vector checked_point(const std::vector<double>& x, int dim, std::string_view what);
/// Returns the box with these corners, if it is finite and not flat.
[[nodiscard]] Bounds checked_bounds(const std::vector<double>& lower,
                                    const std::vector<double>& upper, std::string_view what);
double checked_finite(double value, std::string_view what);
double checked_positive(double value, std::string_view what);

}  // namespace pinn::detail
