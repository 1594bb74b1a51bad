// Sets of points, described as images of the unit cube. Shapes say no more than this about
// sampling: sequences, grids, rejection, shards and products are built on it once, for all.
#pragma once

#include <functional>
#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn::detail {

using Vector = Eigen::RowVectorXd;

/// A map from the unit cube that takes uniform points to points uniform by measure.
struct Chart {
  /// The rough length of the image along each axis of the cube, for grids. A curve has one axis,
  /// and a lone point none.
  Vector sides;
  /// The map itself, which need be continuous only on a curve. It may point to the shape that made
  /// the chart.
  std::function<Vector(const Point& u)> map;
  /// If set, only the part of the image where it holds belongs to the set.
  Predicate keep;
  /// If set, only the images of the cube's points where this predicate holds belong to the set.
  Predicate keep_source;
  /// The fraction of `Atlas::measure` that the whole image has.
  double share = 1;
  /// The fraction of the image that is kept, once `surveyed` has estimated it.
  double kept = 1;
  /// On a boundary, the face that the image lies in.
  int face = 0;
  /// How many leading axes map to straight lines, at right angles to all the other axes.
  int straight = 0;
  /// Whether the image is a curved surface, and the map has no jumps.
  bool curved = false;
  /// If positive, the image is this many separate points: one for each equal step of axis 0.
  std::int64_t sites = 0;

  [[nodiscard]] bool rejects() const { return keep || keep_source; }
  /// Whether the point `u` of the cube, whose image is `x`, belongs to the set.
  [[nodiscard]] bool keeps(const Point& u, const Point& x) const {
    return (!keep_source || keep_source(u)) && (!keep || keep(x));
  }
};

/// Charts with the same number of axes, whose kept parts make up a set without overlap.
struct Atlas {
  /// The charts, whose shares add up to 1.
  std::vector<Chart> charts;
  /// The total measure of the charts' whole images, kept or not.
  double measure = 0;
};

/// The atlas of `charts`, whose shares are given as measures.
[[nodiscard]] Atlas atlas_of(std::vector<Chart> charts);
/// The box `bounds`, or the part of it where `keep` holds.
[[nodiscard]] Atlas box_atlas(const Bounds& bounds, Predicate keep = {});
[[nodiscard]] Chart lone_point(Vector x);

/// Returns the measure of the kept parts. The atlas must have been surveyed.
[[nodiscard]] double measure_of(const Atlas& atlas);
/// Makes the shares add up to 1 again, after charts have been cut or removed.
[[nodiscard]] Atlas normalized(Atlas atlas);
/// Joins all charts into one, laid end to end along axis 0. None of them may reject points.
[[nodiscard]] Atlas joined(Atlas atlas);
/// The product of the set with the box `ranges`, whose axes come last. A range may be one value.
[[nodiscard]] Atlas times(Atlas atlas, const Bounds& ranges);

}  // namespace pinn::detail
