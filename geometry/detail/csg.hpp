#pragma once

#include <memory>

#include <pinn/geometry/detail/shape.hpp>

namespace pinn::detail {

enum class Operation : std::uint8_t { unite, subtract, intersect };

/// Its faces are those of `a`, then those of `b`. Where the two share a stretch of the boundary,
/// it belongs to `a`. Throws std::invalid_argument if the result is empty or nearly so.
[[nodiscard]] std::shared_ptr<const Shape> combined(Operation operation,
                                                    const std::shared_ptr<const Shape>& a,
                                                    const std::shared_ptr<const Shape>& b);

}  // namespace pinn::detail
