#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include <pinn/geometry/detail/cutting.hpp>
#include <pinn/geometry/detail/sequences.hpp>

namespace pinn::detail {
namespace {

struct Stretch {
  double from = 0;
  double to = 0;
};

Vector point_at(const Chart& curve, double u) { return curve.map(Vector::Map(&u, 1)); }

/// Finds by bisection where in `stretch` the value of `keep` changes from `before`.
double change_in(Stretch stretch, bool before, const Chart& curve, const Predicate& keep) {
  while (stretch.to - stretch.from > 1e-15) {
    const double middle = (stretch.from + stretch.to) / 2;
    (keep(point_at(curve, middle)) == before ? stretch.from : stretch.to) = middle;
  }
  return before ? stretch.from : stretch.to;
}

std::vector<Stretch> kept_stretches(const Chart& curve, const Cut& cut) {
  constexpr double margin = 1e-9;  // The very ends belong to other faces as well.
  const double length = curve.sides[0];
  const double step = std::clamp(cut.step / length, 1e-12, 1.0 / 64);
  std::vector<Stretch> stretches;
  Vector x = point_at(curve, margin);
  bool kept = cut.keep(x);
  if (kept) stretches.push_back({.from = 0, .to = 1});
  for (double u = margin; u < 1 - margin;) {
    const double clear = cut.clearance ? cut.clearance(x) / length : 0;
    const double next = std::min(u + std::max(step, clear), 1 - margin);
    x = point_at(curve, next);
    if (cut.keep(x) != kept) {
      const double change = change_in({.from = u, .to = next}, kept, curve, cut.keep);
      if (kept) stretches.back().to = change;
      if (!kept) stretches.push_back({.from = change, .to = 1});
      kept = !kept;
    }
    u = next;
  }
  std::erase_if(stretches, [=](Stretch s) { return s.to - s.from < step / 64; });
  return stretches;
}

std::vector<Chart> trimmed(const Chart& curve, const Cut& cut) {
  std::vector<Stretch> stretches = kept_stretches(curve, cut);
  if (stretches.size() > 1 && stretches.front().from == 0 && stretches.back().to == 1 &&
      is_closed(curve)) {
    stretches.back().to += stretches.front().to;
    stretches.erase(stretches.begin());
  }
  std::vector<Chart> pieces;
  pieces.reserve(stretches.size());
  for (const auto [from, to] : stretches) pieces.push_back(windowed(curve, 0, from, to));
  return pieces;
}

std::vector<Chart> sifted(Chart chart, const Predicate& keep) {
  const auto before = static_cast<double>(chart.sites);
  std::vector<double> places;
  for (std::int64_t site = 0; site < chart.sites; ++site) {
    const double u = (static_cast<double>(site) + 0.5) / before;
    if (keep(point_at(chart, u))) places.push_back(u);
  }
  if (places.empty()) return {};
  chart.sites = std::ssize(places);
  const auto after = static_cast<double>(chart.sites);
  chart.share *= after / before;
  chart.map = [map = std::move(chart.map), places = std::move(places), after](const Point& u) {
    return map(
        Vector::Map(&places[static_cast<std::size_t>(std::min(u[0] * after, after - 1))], 1));
  };
  return {std::move(chart)};
}

/// Cuts the straight axes down to what `box` spans. The share is zero if nothing is left.
Chart shortened(Chart chart, const Bounds& box) {
  const Eigen::Index axes = chart.sides.size();
  for (int axis = 0; axis < chart.straight && chart.share > 0; ++axis) {
    const Vector origin = chart.map(Vector::Zero(axes));
    Vector gradient = chart.map(Vector::Unit(axes, axis)) - origin;
    gradient /= gradient.squaredNorm();
    const Vector lower = gradient.cwiseProduct(box.lower - origin);
    const Vector upper = gradient.cwiseProduct(box.upper - origin);
    const double from = std::max(lower.cwiseMin(upper).sum(), 0.0);
    const double to = std::min(lower.cwiseMax(upper).sum(), 1.0);
    chart = windowed(std::move(chart), axis, from, to - from > 1e-9 ? to : from);
  }
  return chart;
}

using Tile = std::array<Stretch, 2>;

/// How far the image of the tile reaches along each axis, judging by 3 × 3 points.
std::array<double, 2> spans_of(const Tile& tile, const Chart& surface) {
  const auto at = [&](int i, int j) {
    return surface.map(Vector{{std::lerp(tile[0].from, tile[0].to, i / 2.0),
                               std::lerp(tile[1].from, tile[1].to, j / 2.0)}});
  };
  std::array<double, 2> spans{};
  for (int k = 0; k < 3; ++k) {
    spans[0] = std::max(spans[0], (at(0, k) - at(1, k)).norm() + (at(1, k) - at(2, k)).norm());
    spans[1] = std::max(spans[1], (at(k, 0) - at(k, 1)).norm() + (at(k, 1) - at(k, 2)).norm());
  }
  return spans;
}

/// Halves a surface until its tiles are not much larger than `box`, and keeps those near it.
std::vector<Chart> tiles_near(const Chart& surface, const Bounds& box) {
  const double diagonal = (box.upper - box.lower).norm();
  std::vector<Chart> near;
  for (std::vector<Tile> open{{Stretch{0, 1}, Stretch{0, 1}}}; !open.empty();) {
    Tile tile = open.back();
    open.pop_back();
    const Vector middle{{(tile[0].from + tile[0].to) / 2, (tile[1].from + tile[1].to) / 2}};
    const Vector x = surface.map(middle);
    const std::array spans = spans_of(tile, surface);
    if ((box.lower - x).cwiseMax(x - box.upper).maxCoeff() > spans[0] + spans[1]) continue;
    const int axis = spans[0] > spans[1] ? 0 : 1;
    if (spans[axis] < 2 * diagonal || tile[axis].to - tile[axis].from < 1e-12) {
      near.push_back(
          windowed(windowed(surface, 0, tile[0].from, tile[0].to), 1, tile[1].from, tile[1].to));
      continue;
    }
    open.push_back(tile);
    open.back()[axis].from = tile[axis].to = middle[axis];
    open.push_back(tile);
  }
  return near;
}

/// Returns how many points to survey a chart with: more for a chart with a larger share.
std::int64_t probes_for(const Chart& chart) {
  const double most = chart.sides.size() <= 8 ? 32768 : 4096;
  const double wanted = std::clamp(0x1p20 * chart.share, 4096.0, most);
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(wanted)));
}

}  // namespace

std::vector<Chart> restricted(Chart chart, const Cut& cut) {
  if (chart.sides.size() == 1) {
    return chart.sites > 0 ? sifted(std::move(chart), cut.keep) : trimmed(chart, cut);
  }
  std::vector<Chart> pieces;
  if (chart.sides.size() > 1) require(chart, cut.keep);
  if (chart.sides.size() > 1 || cut.keep(chart.map(Vector()))) pieces.push_back(std::move(chart));
  return pieces;
}

void require(Chart& chart, Predicate keep) {
  chart.keep = [first = std::move(chart.keep), second = std::move(keep)](const Point& x) {
    return (!first || first(x)) && second(x);
  };
}

Chart windowed(Chart chart, int axis, double from, double to) {
  if (from == 0 && to == 1) return chart;
  chart.share *= to - from;
  chart.sides[axis] *= to - from;
  const auto widened = [=](const Point& u) {
    Vector wide = u;
    wide[axis] = std::lerp(from, to, u[axis]);
    if (wide[axis] > 1) wide[axis] -= 1;
    return wide;
  };
  chart.map = [map = std::move(chart.map), widened](const Point& u) { return map(widened(u)); };
  if (!chart.keep_source) return chart;
  chart.keep_source = [keep = std::move(chart.keep_source), widened](const Point& u) {
    return keep(widened(u));
  };
  return chart;
}

std::vector<Chart> clipped(Chart chart, const Bounds& box) {
  chart = shortened(std::move(chart), box);
  std::vector<Chart> parts;
  if (chart.share == 0) return parts;
  if (chart.curved) return tiles_near(chart, box);
  parts.push_back(std::move(chart));
  return parts;
}

bool is_closed(const Chart& curve) {
  return (point_at(curve, 0) - point_at(curve, 1)).norm() < 1e-9 * curve.sides[0];
}

Points probes(Eigen::Index axes, std::int64_t count) {
  const Sequence sequence = axes <= 8 ? Sequence::hammersley : Sequence::pseudo;
  return unit_points({.total = count, .sequence = sequence, .round = 1}, static_cast<int>(axes),
                     {.begin = 0, .end = count});
}

Atlas surveyed(Atlas atlas) {
  std::map<std::int64_t, Points> by_count;
  for (Chart& chart : atlas.charts) {
    if (!chart.rejects()) continue;
    Points& places = by_count[probes_for(chart)];
    if (places.rows() == 0) places = probes(chart.sides.size(), probes_for(chart));
    double hits = 0;
    for (const auto u : places.rowwise()) hits += chart.keeps(u, chart.map(u)) ? 1 : 0;
    chart.kept = hits / static_cast<double>(places.rows());
  }
  if (std::erase_if(atlas.charts, [](const Chart& c) { return c.kept == 0; }) == 0) return atlas;
  return normalized(std::move(atlas));
}

}  // namespace pinn::detail
