#pragma once

#include <pinn/geometry/detail/mesh/surface.hpp>
#include <pinn/geometry/detail/mesh/tree.hpp>

namespace pinn::detail::mesh {

/// A surface known to bound a solid: closed, manifold and facing outward, with its shells apart.
struct Solid {
  Surface surface;
  Tree tree;
  double volume = 0;

  /// Whether `x` is in the solid. A point on the boundary may get either answer.
  [[nodiscard]] bool contains(const Vec3& x) const {
    return tree.encloses(x, [](int) { return true; });
  }
};

/// Repairs seams and winding. A shell within an odd number of others is a cavity.
/// Throws std::invalid_argument if the surface does not bound a solid.
[[nodiscard]] Solid solid_within(Surface surface);

}  // namespace pinn::detail::mesh
