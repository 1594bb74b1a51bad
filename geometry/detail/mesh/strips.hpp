// Boundary sampling: facets laid end to end, so that one coordinate picks a facet by measure.
#pragma once

#include <vector>

#include <pinn/geometry/detail/mesh/solid.hpp>

namespace pinn::detail::mesh {

/// Facets with the same label. In the plane they form an unbroken line.
class Strip {
 public:
  explicit Strip(int label) : label_(label) {}

  void append(const Simplex& simplex);

  [[nodiscard]] int label() const { return label_; }
  [[nodiscard]] const std::vector<Simplex>& simplices() const { return simplices_; }
  [[nodiscard]] double measure() const { return starts_.back(); }
  /// Maps the unit square onto the facets, keeping measure. A line uses `u` alone.
  [[nodiscard]] Vec3 point_at(double u, double v) const;

 private:
  int label_;
  std::vector<Simplex> simplices_;
  /// The measure before each facet, and lastly of all.
  std::vector<double> starts_{0};
};

/// They cover the boundary once, and each has a positive measure.
[[nodiscard]] std::vector<Strip> strips_of(const Solid& solid);

}  // namespace pinn::detail::mesh
