#pragma once

#include <pinn/geometry/detail/shape.hpp>

namespace pinn::detail {

/// Returns a function that is zero on `chosen`, and positive on the `rest` of the shape's boundary
/// and inside the shape.
[[nodiscard]] Formula distance_factor(const Shape& shape, const Atlas& chosen, const Atlas& rest);

}  // namespace pinn::detail
