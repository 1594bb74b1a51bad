#pragma once

#include <span>
#include <vector>

#include <pinn/geometry/detail/mesh/vec3.hpp>

namespace pinn::detail::mesh {

/// The distance under which two vertices of a mesh in `box` differ by rounding alone.
[[nodiscard]] double rounding_distance(const Box& box);

/// For each vertex, the one that takes its place: an earlier vertex within `tolerance` on every
/// axis, or else itself. Only those `chosen` take part, and they may repeat.
[[nodiscard]] std::vector<int> weld(std::span<const Vec3> vertices, std::span<const int> chosen,
                                    double tolerance);

}  // namespace pinn::detail::mesh
