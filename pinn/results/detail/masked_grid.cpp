#include <algorithm>
#include <cmath>
#include <numeric>

#include <pinn/results/detail/masked_grid.hpp>

namespace pinn::detail {
namespace {

using Index = std::int64_t;

class Grid {
 public:
  Grid(const Geometry& geometry, const Eigen::RowVectorXd& rest, Index nodes)
      : geometry_(geometry), rest_(rest), dim_(geometry.dim() - static_cast<int>(rest.size())) {
    const Bounds& bounds = geometry.bounds();
    const Eigen::RowVectorXd sides = (bounds.upper - bounds.lower).head(dim_);
    const auto wanted = static_cast<double>(nodes);
    const double spacing = std::pow(sides.prod() / wanted, 1.0 / dim_);
    for (const double side : sides) {
      // A long, thin shape must not get many more nodes than were asked for.
      const double most = std::max(2.0, 4 * wanted / static_cast<double>(size_));
      counts_.push_back(std::llround(std::clamp(side > 0 ? side / spacing : 2, 2.0, most)));
      strides_.push_back(size_);
      size_ *= counts_.back();
    }
  }

  [[nodiscard]] Cells cells() const {
    std::vector<bool> inside(size_);
    for (Index node = 0; node < size_; ++node) inside[node] = geometry_.inside(point(node, 0));
    Cells cells{.dim = dim_};
    for (Index node = 0; node < size_; ++node) {
      const std::vector<Index> corners = corners_from(node);
      if (!corners.empty() && std::ranges::all_of(corners, [&](Index i) { return inside[i]; }) &&
          geometry_.inside(point(node, 0.5))) {
        cells.corners.insert(cells.corners.end(), corners.begin(), corners.end());
      }
    }
    keep_used_nodes(cells);
    return cells;
  }

 private:
  [[nodiscard]] Index place(Index node, int axis) const {
    return node / strides_[axis] % counts_[axis];
  }

  [[nodiscard]] Eigen::RowVectorXd point(Index node, double shift) const {
    const Bounds& bounds = geometry_.bounds();
    Eigen::RowVectorXd x(geometry_.dim());
    for (int a = 0; a < dim_; ++a) {
      const double along = static_cast<double>(place(node, a)) + shift;
      x[a] =
          std::lerp(bounds.lower[a], bounds.upper[a], along / static_cast<double>(counts_[a] - 1));
    }
    x.tail(rest_.size()) = rest_;
    return x;
  }

  /// None for a node at the upper end of an axis.
  [[nodiscard]] std::vector<Index> corners_from(Index node) const {
    std::vector<Index> corners{node};
    for (int a = 0; a < dim_; ++a) {
      if (place(node, a) == counts_[a] - 1) return {};
      for (int i = 0; i < 1 << a; ++i) corners.push_back(corners[i] + strides_[a]);
    }
    return corners;
  }

  void keep_used_nodes(Cells& cells) const {
    std::vector<Index> used = cells.corners;
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    cells.nodes.resize(std::ssize(used), dim_);
    for (Index i = 0; i < std::ssize(used); ++i) cells.nodes.row(i) = point(used[i], 0).head(dim_);
    for (Index& corner : cells.corners)
      corner = std::ranges::lower_bound(used, corner) - used.begin();
  }

  const Geometry& geometry_;
  const Eigen::RowVectorXd& rest_;
  int dim_;
  std::vector<Index> counts_;
  std::vector<Index> strides_;
  Index size_ = 1;
};

}  // namespace

Cells masked_grid(const Geometry& geometry, const Eigen::RowVectorXd& rest, std::int64_t nodes) {
  Cells cells = Grid(geometry, rest, nodes).cells();
  if (!cells.corners.empty()) return cells;
  cells = {.nodes = geometry.sample(Region::interior, {nodes}).leftCols(cells.dim)};
  cells.corners.resize(cells.nodes.rows());
  std::iota(cells.corners.begin(), cells.corners.end(), 0);
  return cells;
}

}  // namespace pinn::detail
