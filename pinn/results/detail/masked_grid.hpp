#pragma once

#include <cstdint>
#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn::detail {

/// Cells of one kind, and the nodes that they use.
struct Cells {
  Points nodes;
  /// A cell has 2^dim corners, whose first axis runs fastest.
  int dim = 0;
  std::vector<std::int64_t> corners;
};

/// Returns the cells that reach into `geometry`, of a grid over its first axes with the other
/// coordinates fixed at `rest`. The grid's planes follow flat faces, and corners that lie outside
/// are moved to the boundary. If there are no such cells, as in a point cloud, returns single
/// points.
[[nodiscard]] Cells masked_grid(const Geometry& geometry, const Eigen::RowVectorXd& rest,
                                std::int64_t nodes);

}  // namespace pinn::detail
