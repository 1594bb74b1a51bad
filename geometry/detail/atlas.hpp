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
  /// It need not be continuous, except on a curve. It may point to the shape that made it.
  std::function<Vector(const Point& u)> map;
  /// If set, only the part of the image where it holds belongs to the set.
  Predicate keep;
  /// The whole image's part of `Atlas::measure`.
  double share = 1;
  /// On a boundary, the face that the image lies in.
  int face = 0;
  /// How many leading axes map to straight lines, at right angles to all the other axes.
  int straight = 0;
  /// If positive, the image is this many separate points: one for each equal step of axis 0.
  std::int64_t sites = 0;
};

/// Charts with the same number of axes, whose kept parts make up a set without overlap.
struct Atlas {
  /// Their shares add up to 1.
  std::vector<Chart> charts;
  /// Of the whole images, kept or not.
  double measure = 0;
};

/// The atlas of `charts`, whose shares are given as measures.
[[nodiscard]] Atlas atlas_of(std::vector<Chart> charts);
/// The box `bounds`, or the part of it where `keep` holds.
[[nodiscard]] Atlas box_atlas(const Bounds& bounds, Predicate keep = {});

}  // namespace pinn::detail
