#pragma once

#include <span>
#include <vector>

#include <pinn/geometry/detail/mesh/vec3.hpp>

namespace pinn::detail::mesh {

/// The distance under which two vertices of a mesh in `box` differ by rounding alone.
[[nodiscard]] double rounding_distance(const Box& box);

/// Returns the replacement for each vertex: an earlier vertex within `tolerance` on every axis, or
/// else itself. Only the vertices in `chosen` take part, and that list may have repeats.
[[nodiscard]] std::vector<int> weld(std::span<const Vec3> vertices, std::span<const int> chosen,
                                    double tolerance);

}  // namespace pinn::detail::mesh
