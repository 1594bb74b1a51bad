#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <pinn/geometry/detail/extent.hpp>
#include <pinn/results/detail/masked_grid.hpp>

namespace pinn::detail {
namespace {

using Index = std::int64_t;

/// Returns about `count` grid coordinates from `lower` to `upper`. They include the `faces`, unless
/// there are more than 4 · `count` of those.
std::vector<double> ticks_of(double lower, double upper, Index count, std::vector<double> faces) {
  const double margin = 1e-9 * (upper - lower);
  std::erase_if(faces, [&](double x) { return x < lower + margin || x > upper - margin; });
  if (std::ssize(faces) > 4 * count) faces.clear();
  faces.push_back(upper);
  std::vector ticks{lower};
  for (const double end : faces) {
    const double begin = ticks.back();
    const double share = upper > lower ? (end - begin) / (upper - lower) : 1;
    const double steps = std::max(1.0, std::round(share * static_cast<double>(count - 1)));
    for (int i = 1; i <= steps; ++i) ticks.push_back(std::lerp(begin, end, i / steps));
  }
  return ticks;
}

class Grid {
 public:
  Grid(const Geometry& geometry, const Eigen::RowVectorXd& rest, Index nodes)
      : geometry_(geometry), rest_(rest), dim_(geometry.dim() - static_cast<int>(rest.size())) {
    const auto [lower, upper] = tight_bounds(geometry);
    const std::vector<std::vector<double>> faces = square_faces(geometry);
    const Eigen::RowVectorXd sides = (upper - lower).head(dim_);
    const auto wanted = static_cast<double>(nodes);
    spacing_ = std::pow(sides.prod() / wanted, 1.0 / dim_);
    for (int a = 0; a < dim_; ++a) {
      // A long, thin shape must not get many more nodes than were asked for.
      const double most = std::max(2.0, 4 * wanted / static_cast<double>(size_));
      const Index count = std::llround(std::clamp(sides[a] / spacing_, 2.0, most));
      ticks_.push_back(ticks_of(lower[a], upper[a], count, faces[a]));
      strides_.push_back(size_);
      size_ *= std::ssize(ticks_.back());
    }
  }

  [[nodiscard]] Cells cells() const {
    std::vector<bool> is_within(size_);
    for (Index node = 0; node < size_; ++node) is_within[node] = holds_strictly(point(node));
    Cells cells{.dim = dim_};
    std::vector<Index> numbers(size_, -1);
    std::vector<double> coordinates;
    for (Index node = 0; node < size_; ++node) {
      const std::vector<Index> corners = corners_from(node);
      if (corners.empty()) continue;
      const auto within = std::ranges::find_if(corners, [&](Index i) { return is_within[i]; });
      const Eigen::RowVectorXd anchor =
          within != corners.end() ? point(*within) : (point(node) + point(corners.back())) / 2;
      if (within == corners.end() && !holds_strictly(anchor)) continue;
      for (const Index corner : corners) {
        if (numbers[corner] < 0) {
          numbers[corner] = std::ssize(coordinates) / dim_;
          const Eigen::RowVectorXd x = drawn_in(point(corner), anchor);
          coordinates.insert(coordinates.end(), x.data(), x.data() + dim_);
        }
        cells.corners.push_back(numbers[corner]);
      }
    }
    cells.nodes = Points::Map(coordinates.data(), std::ssize(coordinates) / dim_, dim_);
    return cells;
  }

 private:
  [[nodiscard]] bool holds_strictly(const Point& x) const {
    return geometry_.inside(x) && !geometry_.on_boundary(x);
  }

  [[nodiscard]] Index place(Index node, int axis) const {
    return node / strides_[axis] % std::ssize(ticks_[axis]);
  }

  [[nodiscard]] Eigen::RowVectorXd point(Index node) const {
    Eigen::RowVectorXd x(geometry_.dim());
    for (int a = 0; a < dim_; ++a) x[a] = ticks_[a][place(node, a)];
    x.tail(rest_.size()) = rest_;
    return x;
  }

  /// Returns the corners of the cell whose lowest corner is `node`, or none if the node is at the
  /// upper end of an axis.
  [[nodiscard]] std::vector<Index> corners_from(Index node) const {
    std::vector<Index> corners{node};
    for (int a = 0; a < dim_; ++a) {
      if (place(node, a) == std::ssize(ticks_[a]) - 1) return {};
      for (int i = 0; i < 1 << a; ++i) corners.push_back(corners[i] + strides_[a]);
    }
    return corners;
  }

  /// Returns `x` if it is inside, and else a nearby point of the boundary. `anchor` must be inside.
  [[nodiscard]] Eigen::RowVectorXd drawn_in(Eigen::RowVectorXd x, Eigen::RowVectorXd anchor) const {
    const double nudge = 1e-6 * spacing_;
    for (int iteration = 0; iteration < 4 && !geometry_.inside(x); ++iteration) {
      const double distance = geometry_.signed_distance(x);
      Eigen::RowVectorXd slope = Eigen::RowVectorXd::Zero(x.size());
      for (int a = 0; a < dim_; ++a) {
        const Eigen::RowVectorXd step = nudge * Eigen::RowVectorXd::Unit(x.size(), a);
        slope[a] = geometry_.signed_distance(x + step) - distance;
      }
      x -= distance * slope.normalized();
    }
    if (geometry_.inside(x)) return x;
    for (int iteration = 0; iteration < 30; ++iteration) {
      const Eigen::RowVectorXd middle = (x + anchor) / 2;
      (geometry_.inside(middle) ? anchor : x) = middle;
    }
    return anchor;
  }

  const Geometry& geometry_;
  const Eigen::RowVectorXd& rest_;
  int dim_;
  double spacing_ = 0;
  std::vector<std::vector<double>> ticks_;
  std::vector<Index> strides_;
  Index size_ = 1;
};

}  // namespace

Cells masked_grid(const Geometry& geometry, const Eigen::RowVectorXd& rest, std::int64_t nodes) {
  Cells cells = is_solid(geometry) ? Grid(geometry, rest, nodes).cells() : Cells();
  if (!cells.corners.empty()) return cells;
  cells = {.nodes =
               geometry.sample(Region::interior, {nodes}).leftCols(geometry.dim() - rest.size())};
  cells.corners.resize(cells.nodes.rows());
  std::iota(cells.corners.begin(), cells.corners.end(), 0);
  return cells;
}

}  // namespace pinn::detail
