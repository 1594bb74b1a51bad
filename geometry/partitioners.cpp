// The ways to make a partition.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/geometry/partition.hpp>

namespace pinn {
namespace {

using Cuts = std::vector<Partition::Cut>;
using Planes = std::vector<std::vector<double>>;

void check_count(double count) {
  if (count >= 1 && count <= 1 << 16) return;
  throw std::invalid_argument(fmt::format("a partition has 1 to 65,536 subdomains, not {}", count));
}

void check_axes(std::size_t given, const Geometry& geometry) {
  if (std::cmp_equal(given, geometry.dim())) return;
  throw std::invalid_argument(fmt::format(
      "the partition is given for {} axes, but the geometry has {}", given, geometry.dim()));
}

Points spread_over(const Geometry& geometry, double subdomains) {
  const auto total = static_cast<std::int64_t>(4096 + 64 * subdomains);
  return geometry.sample(Region::interior, {total, Sequence::sobol});
}

/// A cell of a grid, given by the number of its layer between the planes of each axis.
using Cell = std::vector<int>;

/// Returns the cells that have a sample point, or whose centre is inside the geometry, since a thin
/// cell may have no point.
std::vector<Cell> occupied_cells(const Geometry& geometry, const Planes& planes, int count) {
  const auto& [lower, upper] = geometry.bounds();
  std::vector<Cell> cells;
  Cell cell(planes.size());
  const Points sample = spread_over(geometry, count);
  for (const auto x : sample.rowwise()) {
    for (int axis = 0; axis < geometry.dim(); ++axis) {
      cell[axis] =
          static_cast<int>(std::ranges::upper_bound(planes[axis], x[axis]) - planes[axis].begin());
    }
    cells.push_back(cell);
  }
  Eigen::RowVectorXd centre(geometry.dim());
  for (int number = 0; number < count; ++number) {
    for (int axis = 0, rest = number; axis < geometry.dim(); ++axis) {
      const auto last = static_cast<int>(planes[axis].size());
      const int layer = cell[axis] = std::exchange(rest, rest / (last + 1)) % (last + 1);
      centre[axis] = std::midpoint(layer == 0 ? lower[axis] : planes[axis][layer - 1],
                                   layer == last ? upper[axis] : planes[axis][layer]);
    }
    if (geometry.inside(centre)) cells.push_back(cell);
  }
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  return cells;
}

/// Halves the axis along which the cells span the most layers, again and again.
Cuts cuts_between(std::vector<Cell> all, const Planes& planes) {
  Cuts cuts;
  std::vector<std::span<Cell>> left{all};
  while (!left.empty()) {
    const std::span<Cell> cells = left.back();
    left.pop_back();
    if (cells.size() == 1) continue;
    int axis = 0;
    int middle = 0;
    for (int other = 0, widest = 0; other < std::ssize(planes); ++other) {
      const auto [low, high] =
          std::ranges::minmax_element(cells, {}, [&](const Cell& c) { return c[other]; });
      if ((*high)[other] - (*low)[other] <= widest) continue;
      widest = (*high)[other] - (*low)[other];
      middle = ((*low)[other] + (*high)[other]) / 2;
      axis = other;
    }
    const std::span<Cell> above =
        std::ranges::partition(cells, [&](const Cell& c) { return c[axis] <= middle; });
    const std::size_t below = cells.size() - above.size();
    cuts.push_back({.axis = axis, .at = planes[axis][middle], .below = static_cast<int>(below)});
    left.insert(left.end(), {above, cells.first(below)});
  }
  return cuts;
}

/// Returns the axis of greatest variance. By extent, a few points far out would leave slivers.
int widest_axis(const Points& points, std::span<const Eigen::Index> rows) {
  Points own(std::ssize(rows), points.cols());
  for (Eigen::Index i = 0; i < own.rows(); ++i) own.row(i) = points.row(rows[i]);
  const Eigen::RowVectorXd mean = own.colwise().mean();
  int axis = 0;
  (own.rowwise() - mean).colwise().squaredNorm().maxCoeff(&axis);
  return axis;
}

Cuts balanced_cuts(const Points& points, int subdomains) {
  const auto too_few = [&] {
    return std::invalid_argument(fmt::format(
        "{} points are too few, or too much alike, for {} subdomains", points.rows(), subdomains));
  };
  std::vector<Eigen::Index> all(points.rows());
  std::iota(all.begin(), all.end(), 0);
  Cuts cuts;
  std::vector<std::pair<std::span<Eigen::Index>, int>> left{{all, subdomains}};
  while (!left.empty()) {
    const auto [rows, count] = left.back();
    left.pop_back();
    if (count == 1) continue;
    if (std::ssize(rows) < count) throw too_few();
    const int axis = widest_axis(points, rows);
    const auto coordinate = [&](Eigen::Index row) { return points(row, axis); };
    std::ranges::sort(rows, {}, coordinate);
    // Points with the same coordinate, as on a grid, stay together.
    const auto ties = std::ranges::equal_range(
        rows, coordinate(rows[rows.size() * (count / 2) / count]), {}, coordinate);
    const std::size_t below =
        (ties.begin() != rows.begin() ? ties.begin() : ties.end()) - rows.begin();
    if (below == rows.size()) throw too_few();
    const double at = std::midpoint(coordinate(rows[below - 1]), coordinate(rows[below]));
    cuts.push_back({.axis = axis, .at = at, .below = count / 2});
    left.insert(left.end(),
                {{rows.subspan(below), count - count / 2}, {rows.first(below), count / 2}});
  }
  return cuts;
}

}  // namespace

Partition Partition::grid(const Geometry& geometry, const std::vector<int>& counts,
                          double overlap) {
  check_axes(counts.size(), geometry);
  const auto& [lower, upper] = geometry.bounds();
  Planes planes(counts.size());
  for (int axis = 0; axis < geometry.dim(); ++axis) {
    check_count(counts[axis]);
    for (int i = 1; i < counts[axis]; ++i) {
      planes[axis].push_back(lower[axis] + (upper[axis] - lower[axis]) * i / counts[axis]);
    }
  }
  return layers(geometry, planes, overlap);
}

Partition Partition::layers(const Geometry& geometry, const Planes& planes, double overlap) {
  check_axes(planes.size(), geometry);
  const auto& [lower, upper] = geometry.bounds();
  double count = 1;
  for (int axis = 0; axis < geometry.dim(); ++axis) {
    std::vector<double> all = planes[axis];
    all.insert(all.begin(), lower[axis]);
    all.push_back(upper[axis]);
    if (std::ranges::adjacent_find(all, std::not_fn(std::less())) != all.end()) {
      throw std::invalid_argument(fmt::format(
          "the planes along axis {} are {}, but must increase from above {} to below {}", axis,
          planes[axis], lower[axis], upper[axis]));
    }
    count *= static_cast<double>(all.size() - 1);
  }
  check_count(count);
  const Cuts cuts = cuts_between(occupied_cells(geometry, planes, static_cast<int>(count)), planes);
  return Partition(geometry.bounds(), cuts).with_overlap(overlap);
}

Partition Partition::bisection(const Geometry& geometry, int count, double overlap,
                               const Points& points) {
  check_count(count);
  if (points.rows() > 0) check_axes(points.cols(), geometry);
  if (!points.allFinite()) throw std::invalid_argument("the points to balance must be finite");
  const Cuts cuts = balanced_cuts(points.rows() > 0 ? points : spread_over(geometry, count), count);
  return Partition(geometry.bounds(), cuts).with_overlap(overlap);
}

Partition Partition::with_overlap(double overlap) const {
  if (std::isnan(overlap) || overlap < 0 || overlap > 1) {
    throw std::invalid_argument(fmt::format("the overlap is {}, but must be from 0 to 1", overlap));
  }
  Cuts cuts = cuts_;
  for (Cut& cut : cuts) cut.width = std::numeric_limits<double>::max();
  // Each subdomain narrows those cuts on its way down the tree that it touches.
  for (int number = 0; number < size(); ++number) {
    const auto& [lower, upper] = subdomains_[number].core;
    for (int index = 0, first = 0, count = size(); count > 1;) {
      Cut& cut = cuts[index];
      if (lower[cut.axis] == cut.at || upper[cut.axis] == cut.at) {
        cut.width = std::min(cut.width, overlap * (upper[cut.axis] - lower[cut.axis]));
      }
      const bool is_below = number < first + cut.below;
      index += is_below ? 1 : cut.below;
      first += is_below ? 0 : cut.below;
      count = is_below ? cut.below : count - cut.below;
    }
  }
  return {bounds_, std::move(cuts)};
}

}  // namespace pinn
