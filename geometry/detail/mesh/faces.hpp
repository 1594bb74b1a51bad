#pragma once

#include <vector>

#include <pinn/geometry/detail/mesh/solid.hpp>

namespace pinn::detail::mesh {

/// Facets with the same label, laid end to end so that one number picks a facet by measure.
/// In the plane they form a straight line.
class Face {
 public:
  explicit Face(int label) : label_(label) {}

  /// Appends a facet, unless it is too small to add to the measure.
  void append(const Simplex& simplex);

  [[nodiscard]] int label() const { return label_; }
  [[nodiscard]] const std::vector<Simplex>& simplices() const { return simplices_; }
  [[nodiscard]] double measure() const { return starts_.back(); }
  /// Maps the unit square onto the facets, keeping measure. A line uses `u` alone.
  [[nodiscard]] Vec3 point_at(double u, double v) const;

 private:
  int label_;
  std::vector<Simplex> simplices_;
  /// The cumulative measure before each facet, followed by the total.
  std::vector<double> starts_{0};
};

/// A boundary, divided into faces of positive measure.
struct Faces {
  std::vector<Face> list;
  /// Each facet's place in the list, or -1 for one too thin to have a normal.
  std::vector<int> of_facet;
};

[[nodiscard]] Faces faces_of(const Solid& solid);

}  // namespace pinn::detail::mesh
