#pragma once

#include <pinn/geometry/detail/mesh/vec3.hpp>

namespace pinn::detail::mesh {

/// A facet in space: a triangle, or in the plane the segment from `a` to `b`, with `c` equal to
/// `b`.
struct Simplex {
  Vec3 a, b, c;

  [[nodiscard]] bool is_segment() const { return b == c; }
  [[nodiscard]] Box box() const {
    Box box{.lower = a, .upper = a};
    box.include(b);
    box.include(c);
    return box;
  }
  /// The normal times the measure. It faces whoever sees a triangle wind anticlockwise, and lies to
  /// the right of a segment.
  [[nodiscard]] Vec3 area_vector() const;
  /// Maps the unit square onto the facet, keeping measure. A segment uses `u` alone.
  [[nodiscard]] Vec3 point_at(double u, double v) const;
  [[nodiscard]] Vec3 closest_point(const Vec3& x) const;

  /// Whether the ray from `x` along the first axis crosses the facet. A ray through an edge or
  /// corner counts as moved aside, the same way for all facets, so the crossings' parity is always
  /// right.
  [[nodiscard]] bool crosses_ray(const Vec3& x) const;
  /// Whether a corner or an edge of `other` reaches this facet.
  [[nodiscard]] bool is_touched_by(const Simplex& other, double tolerance) const;
};

}  // namespace pinn::detail::mesh
