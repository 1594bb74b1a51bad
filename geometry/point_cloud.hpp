#pragma once

#include <pinn/geometry/geometry.hpp>

namespace pinn {

/// A shape known only by points: `points` inside it, and perhaps some on its boundary, with or
/// without outward normals of any length. A draw takes the points in a shuffled order, and repeats
/// them only when it has used all. It has no measure or distances, and cannot be combined.
class PointCloud : public Geometry {
 public:
  explicit PointCloud(const Points& points, const Points& boundary_points = {},
                      const Points& boundary_normals = {});
};

}  // namespace pinn
