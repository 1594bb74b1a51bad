// Parts of charts. The results keep shares of the old atlas: pass it through `normalized`.
#pragma once

#include <functional>
#include <vector>

#include <pinn/geometry/detail/atlas.hpp>

namespace pinn::detail {

/// The set where a predicate holds.
struct Cut {
  Predicate keep;
  /// The resolution on a curve: a stretch shorter than this may go unnoticed.
  double step = 0;
  /// If set, a distance from x within which `keep` does not change.
  std::function<double(const Point& x)> clearance;
};

/// The part of `chart` within the cut. Points and curves are cut exactly; the rest reject points.
[[nodiscard]] std::vector<Chart> restricted(Chart chart, const Cut& cut);
/// Makes the chart reject the points where `keep` fails, as well as those it did.
void require(Chart& chart, Predicate keep);
/// Returns the part of `chart` where `axis` runs from `from` to `to`. On a closed curve, `to` may
/// go on past 1.
[[nodiscard]] Chart windowed(Chart chart, int axis, double from, double to);
/// Returns parts of `chart` that cover all of its image within `box`, and not much more if it is
/// straight or `curved`. Otherwise rejection would lose the cut that a huge shape makes in a small
/// one.
[[nodiscard]] std::vector<Chart> clipped(Chart chart, const Bounds& box);
/// Whether a curve ends where it starts.
[[nodiscard]] bool is_closed(const Chart& curve);

/// Returns `count` evenly spread points of the unit cube, which avoid the round numbers where faces
/// tend to lie.
[[nodiscard]] Points probes(Eigen::Index axes, std::int64_t count);
/// Estimates `Chart::kept`, and drops the charts that keep nothing.
[[nodiscard]] Atlas surveyed(Atlas atlas);

}  // namespace pinn::detail
