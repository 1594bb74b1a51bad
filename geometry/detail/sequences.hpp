// Points of the unit cube, which shapes map onto themselves.
#pragma once

#include <pinn/detail/support/random.hpp>
#include <pinn/geometry/geometry.hpp>

namespace pinn::detail {

/// The points `shard` of `draw` in [0, 1)^dim, for every sequence but the grid.
[[nodiscard]] Points unit_points(const Draw& draw, int dim, Shard shard);

/// The place of `index` in a shuffle of 0..size-1.
[[nodiscard]] std::uint64_t shuffled(std::uint64_t index, std::uint64_t size, RandomKey key);

/// A grid on [0, 1)^dim for a box with these `sides`: cells as near to cubes as they can be, and
/// at least `draw.total` of them. Round 0 takes their centres.
class UnitGrid {
 public:
  UnitGrid(const Draw& draw, const Eigen::RowVectorXd& sides);

  [[nodiscard]] std::int64_t size() const { return cells_.prod(); }
  /// Returns the grid point with this index, where the last axis runs fastest.
  [[nodiscard]] Eigen::RowVectorXd point(std::int64_t index) const;

 private:
  Eigen::Array<std::int64_t, Eigen::Dynamic, 1> cells_;
  Eigen::RowVectorXd offset_;
};

}  // namespace pinn::detail
