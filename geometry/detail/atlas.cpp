#include <algorithm>
#include <cmath>
#include <utility>

#include <pinn/geometry/detail/atlas.hpp>

namespace pinn::detail {
namespace {

/// Maps `u` into `box`. std::lerp is exact at both ends, so a predicate may test a face with ==.
Vector in_box(const Bounds& box, const Point& u) {
  Vector x(u.size());
  for (Eigen::Index a = 0; a < x.size(); ++a) x[a] = std::lerp(box.lower[a], box.upper[a], u[a]);
  return x;
}

Chart times(Chart chart, const Bounds& ranges, double side) {
  const Eigen::Index axes = chart.sides.size();
  const Eigen::Index added = ranges.lower.size();
  const Eigen::Index varying = (ranges.lower.array() < ranges.upper.array()).count();
  chart.sides.conservativeResize(axes + varying);
  chart.sides.tail(varying).setConstant(side);
  chart.map = [map = std::move(chart.map), ranges, axes, added](const Point& u) {
    Vector x = map(u.head(axes));
    const Eigen::Index first = x.size();
    x.conservativeResize(first + added);
    for (Eigen::Index a = 0, next = axes; a < added; ++a) {
      const double t = ranges.lower[a] < ranges.upper[a] ? u[next++] : 0;
      x[first + a] = std::lerp(ranges.lower[a], ranges.upper[a], t);
    }
    return x;
  };
  if (chart.keep_source) {
    chart.keep_source = [keep = std::move(chart.keep_source), axes](const Point& u) {
      return keep(u.head(axes));
    };
  }
  if (chart.keep) {
    chart.keep = [keep = std::move(chart.keep), added](const Point& x) {
      return keep(x.head(x.size() - added));
    };
  }
  return chart;
}

}  // namespace

Atlas atlas_of(std::vector<Chart> charts) {
  return normalized({.charts = std::move(charts), .measure = 1});
}

Atlas box_atlas(const Bounds& bounds, Predicate keep) {
  const Vector sides = bounds.upper - bounds.lower;
  return {.charts = {{.sides = sides,
                      .map = [bounds](const Point& u) { return in_box(bounds, u); },
                      .keep = std::move(keep),
                      .straight = static_cast<int>(sides.size())}},
          .measure = sides.prod()};
}

Chart lone_point(Vector x) {
  return {.map = [x = std::move(x)](const Point&) { return x; }};
}

double measure_of(const Atlas& atlas) {
  double whole = 0;
  double kept = 0;
  for (const Chart& chart : atlas.charts) {
    whole += chart.share;
    kept += chart.share * chart.kept;
  }
  return whole > 0 ? atlas.measure * (kept / whole) : 0;
}

Atlas normalized(Atlas atlas) {
  double sum = 0;
  for (const Chart& chart : atlas.charts) sum += chart.share;
  for (Chart& chart : atlas.charts) chart.share /= sum;
  atlas.measure *= sum;
  return atlas;
}

Atlas joined(Atlas atlas) {
  if (atlas.charts.size() <= 1) return atlas;
  Vector sides = atlas.charts[0].sides;
  sides[0] = 0;
  std::vector<double> starts;
  double sum = 0;
  for (const Chart& chart : atlas.charts) {
    sides[0] += chart.sides[0];
    starts.push_back(std::exchange(sum, sum + chart.share));
  }
  auto map = [starts = std::move(starts), charts = std::move(atlas.charts)](const Point& u) {
    const auto i = std::ranges::upper_bound(starts, u[0]) - starts.begin() - 1;
    Vector local = u;
    local[0] = std::min((u[0] - starts[i]) / charts[i].share, 1.0);
    return charts[i].map(local);
  };
  return {.charts = {{.sides = sides, .map = std::move(map)}}, .measure = atlas.measure};
}

Atlas times(Atlas atlas, const Bounds& ranges) {
  if (ranges.lower.size() == 0) return atlas;
  // A range has units of its own, so a grid gives it as many lines as the longest side in space.
  double side = 0;
  for (const Chart& chart : atlas.charts) {
    for (const double length : chart.sides) side = std::max(side, length);
  }
  for (Chart& chart : atlas.charts) chart = times(std::move(chart), ranges, side > 0 ? side : 1);
  for (const double length : Vector(ranges.upper - ranges.lower)) {
    if (length > 0) atlas.measure *= length;
  }
  return atlas;
}

}  // namespace pinn::detail
