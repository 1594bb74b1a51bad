// Where a shape really ends, which its bounds may overstate.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <pinn/geometry/detail/shape.hpp>

namespace pinn::detail {

/// False for a cloud of points.
[[nodiscard]] bool is_solid(const Geometry& geometry);

/// For each axis of space, the places of the faces that are square to it, in order. They are found
/// from 4,096 points of the boundary, so a tiny face may be missed.
[[nodiscard]] std::vector<std::vector<double>> square_faces(const Geometry& geometry);

/// The bounds, drawn in to the outermost of those faces where the shape does not reach past it.
[[nodiscard]] Bounds tight_bounds(const Geometry& geometry);

/// Where the line through `x` along `axis` first enters the shape and last leaves it. There is no
/// answer if `x` is outside.
[[nodiscard]] std::optional<std::pair<double, double>> ends_of_line(const Shape& shape,
                                                                    const Point& x, int axis);

}  // namespace pinn::detail
