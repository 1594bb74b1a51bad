// What must hold for every solid shape in space, whatever its size and place.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <set>
#include <vector>

#include <gtest/gtest.h>

#include <pinn/geometry/geometry.hpp>

namespace pinn::test {

using Vector = Eigen::RowVectorXd;

inline constexpr double float_epsilon = std::numeric_limits<float>::epsilon();
inline constexpr std::array all_sequences{Sequence::pseudo, Sequence::grid,
                                          Sequence::halton, Sequence::hammersley,
                                          Sequence::sobol,  Sequence::latin_hypercube};

inline Vector at(std::initializer_list<double> x) { return Vector::Map(x.begin(), std::ssize(x)); }
inline Vector in_float(const Point& x) { return x.cast<float>().cast<double>(); }

inline double size_of(const Geometry& shape) {
  return (shape.bounds().upper - shape.bounds().lower).maxCoeff();
}

inline std::size_t distinct_rows(const Points& points) {
  std::set<std::vector<double>> rows;
  for (const auto x : points.rowwise()) rows.emplace(x.data(), x.data() + x.size());
  return rows.size();
}

inline testing::AssertionResult failure_at(const Point& x, const char* what) {
  return testing::AssertionFailure() << what << " at (" << x.format(Eigen::FullPrecision) << ")";
}

/// Checks that samples lie in their region, in double precision and after rounding to float32.
inline testing::AssertionResult samples_lie_where_they_claim(const Geometry& shape,
                                                             const Draw& draw) {
  const Points interior = shape.sample(Region::interior, draw);
  for (const auto x : interior.rowwise()) {
    if (!shape.inside(x)) return failure_at(x, "an interior point is outside");
    if (shape.on_boundary(x)) return failure_at(x, "an interior point is on the boundary");
    if (!shape.inside(in_float(x), float_epsilon)) return failure_at(x, "outside in float32");
  }
  const Points boundary = shape.sample(Region::boundary, draw);
  for (const auto x : boundary.rowwise()) {
    if (!shape.on_boundary(x) || !shape.inside(x)) return failure_at(x, "off the boundary");
    if (!shape.on_boundary(in_float(x), float_epsilon)) {
      return failure_at(x, "off the boundary in float32");
    }
  }
  return testing::AssertionSuccess();
}

/// Rounding to float32 may change the normal only near corners: at one point in ten at most.
inline testing::AssertionResult normals_point_out(const Geometry& shape) {
  const double step = 1e-7 * size_of(shape);
  const Points points = shape.sample(Region::boundary, {100, Sequence::pseudo});
  int changed = 0;
  for (const auto x : points.rowwise()) {
    const Vector normal = shape.normal(x);
    if (!(std::abs(normal.norm() - 1) < 1e-12)) return failure_at(x, "not a unit normal");
    if (shape.inside(x + step * normal)) return failure_at(x, "the normal points in");
    if (!shape.inside(x - step * normal)) return failure_at(x, "nothing is behind the normal");
    if (shape.normal(in_float(x), float_epsilon).dot(normal) < 0.99) ++changed;
  }
  if (changed <= 10) return testing::AssertionSuccess();
  return testing::AssertionFailure() << changed << " of 100 normals change in float32";
}

/// ∫ div F = ∮ F · n for Fₐ = yₐ (1 + yₐ₊₁ + yₐ²), in centred and scaled coordinates y. It ties
/// together both measures, the normals, and how evenly both regions are sampled. The tolerance is
/// relative to ∮ |F · n|.
inline testing::AssertionResult divergence_theorem_holds(const Geometry& shape,
                                                         double tolerance = 0.02) {
  const Draw draw{.total = 2048, .sequence = Sequence::sobol, .round = 1};
  const int dim = shape.dim();
  const double size = size_of(shape);
  const Points interior = shape.sample(Region::interior, draw);
  const Vector center = interior.colwise().mean();
  const auto y = [&](const double* x, int a) { return (x[a % dim] - center[a % dim]) / size; };

  double source = 0;
  for (const double* x = interior.data(); x != interior.data() + interior.size(); x += dim) {
    for (int a = 0; a < dim; ++a) source += 1 + y(x, a + 1) + 3 * y(x, a) * y(x, a);
  }
  source *= shape.measure(Region::interior) / size;

  const Points boundary = shape.sample(Region::boundary, draw);
  double flux = 0;
  double scale = 0;
  for (const auto point : boundary.rowwise()) {
    const Vector normal = shape.normal(point);
    const double* x = point.data();
    double out = 0;
    for (int a = 0; a < dim; ++a) {
      out += normal[a] * y(x, a) * (1 + y(x, a + 1) + y(x, a) * y(x, a));
    }
    flux += out;
    scale += std::abs(out);
  }
  const double error = std::abs(source / shape.measure(Region::boundary) - flux) / scale;
  if (error < tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "source and flux differ by " << error;
}

/// Checks that the shards unite to the whole set, which has the requested size and no point twice.
inline testing::AssertionResult shards_unite(const Geometry& shape, Region region, const Draw& draw,
                                             int ranks) {
  const Points whole = shape.sample(region, draw);
  const bool exact = draw.sequence != Sequence::grid;
  if (whole.rows() < draw.total || (exact && whole.rows() != draw.total)) {
    return testing::AssertionFailure() << whole.rows() << " points for " << draw.total;
  }
  if (distinct_rows(whole) != static_cast<std::size_t>(whole.rows())) {
    return testing::AssertionFailure() << "points repeat";
  }
  for (int rank = 0; rank < ranks; ++rank) {
    const Shard shard = shard_of(whole.rows(), rank, ranks);
    if (shape.sample(region, draw, shard) != whole.middleRows(shard.begin, shard.size())) {
      return testing::AssertionFailure() << "rank " << rank << " of " << ranks << " differs";
    }
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult resampling_moves(const Geometry& shape, Region region, Draw draw) {
  const Points first = shape.sample(region, draw);
  ++draw.round;
  const Points second = shape.sample(region, draw);
  Points both(first.rows() + second.rows(), shape.dim());
  both << first, second;
  if (distinct_rows(both) == static_cast<std::size_t>(both.rows())) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "a point stays where it was";
}

/// Checks that the signed distance is zero on the boundary, negative inside, and never more than
/// the distance to a point of the boundary.
inline testing::AssertionResult distances_are_bounds(const Geometry& shape) {
  const double slack = 1e-9 * size_of(shape);
  const Points boundary = shape.sample(Region::boundary, {40, Sequence::pseudo});
  const Points interior = shape.sample(Region::interior, {10, Sequence::pseudo});
  for (const auto x : boundary.rowwise()) {
    if (std::abs(shape.signed_distance(x)) > slack) return failure_at(x, "not at distance 0");
  }
  for (const auto x : interior.rowwise()) {
    const double depth = -shape.signed_distance(x);
    const double most = (boundary.rowwise() - x).rowwise().norm().minCoeff();
    if (depth > 0 && depth < most + slack) continue;
    return failure_at(x, "wrong distance");
  }
  return testing::AssertionSuccess();
}

/// Checks the properties in this file, for a shape of two dimensions or more.
inline void expect_properties(const Geometry& shape, const Draw& draw) {
  SCOPED_TRACE(name_of(draw.sequence));
  EXPECT_TRUE(samples_lie_where_they_claim(shape, draw));
  EXPECT_TRUE(normals_point_out(shape));
  EXPECT_TRUE(divergence_theorem_holds(shape));
  EXPECT_TRUE(distances_are_bounds(shape));
  for (const Region region : {Region::interior, Region::boundary}) {
    EXPECT_TRUE(shards_unite(shape, region, draw, 3));
    EXPECT_TRUE(resampling_moves(shape, region, draw));
  }
}

}  // namespace pinn::test
