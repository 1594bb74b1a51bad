#pragma once

#include <memory>

#include <pinn/geometry/detail/shape.hpp>

namespace pinn::detail {

enum class Operation : std::uint8_t { unite, subtract, intersect };

/// Returns the union, difference or intersection of two shapes. Its faces are those of `a`, then
/// those of `b`, and a stretch of the boundary that both share belongs to `a`. Throws
/// std::invalid_argument if the result is empty or nearly so.
[[nodiscard]] std::shared_ptr<const Shape> combined(Operation operation,
                                                    const std::shared_ptr<const Shape>& a,
                                                    const std::shared_ptr<const Shape>& b);

}  // namespace pinn::detail
