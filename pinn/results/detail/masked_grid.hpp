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

/// The cells of a grid over the first axes of `geometry` that reach into it, when the other
/// coordinates are `rest`. The grid's planes follow flat faces, and corners that lie outside are
/// moved to the boundary. If there are no such cells, as in a cloud, it gives single points.
[[nodiscard]] Cells masked_grid(const Geometry& geometry, const Eigen::RowVectorXd& rest,
                                std::int64_t nodes);

}  // namespace pinn::detail
