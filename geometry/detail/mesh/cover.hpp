#pragma once

#include <vector>

#include <pinn/geometry/detail/mesh/solid.hpp>

namespace pinn::detail::mesh {

/// Equal boxes, without overlap, that hold all of a solid. Pipes and sheets fill little of their
/// bounds, so candidates drawn from here are kept far more often.
class Cover {
 public:
  /// Halves the boxes and drops the empty ones, until the solid fills a quarter or they are many.
  explicit Cover(const Solid& solid);

  [[nodiscard]] double measure() const;
  /// The sides of the box that all the boxes would form in a row along the first axis.
  [[nodiscard]] Vec3 sides() const;
  /// Maps the unit cube onto the boxes, keeping measure.
  [[nodiscard]] Vec3 point_at(Vec3 u) const;

 private:
  void refine(const Solid& solid);

  int dim_;
  Vec3 sides_;
  std::vector<Vec3> centres_;
};

}  // namespace pinn::detail::mesh
