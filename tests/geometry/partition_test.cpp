#include <algorithm>
#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include <pinn/geometry/partition.hpp>

#include "geometry/specimens.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

/// Returns the subdomain's window function at `x`, with linear ramps.
double window_at(const Partition::Subdomain& subdomain, const Point& x) {
  const auto& [lower, upper] = subdomain.support;
  double window = (x - lower).minCoeff() >= 0 && (upper - x).minCoeff() >= 0 ? 1 : 0;
  for (const auto& [axis, at, slope] : subdomain.ramps) {
    window *= std::clamp(0.5 + slope * (x[axis] - at), 0.0, 1.0);
  }
  return window;
}

void expect_partition_of_unity(const Partition& partition, const Point& x) {
  std::vector<int> lit;
  double sum = 0;
  for (int number = 0; number < partition.size(); ++number) {
    const double window = window_at(partition.subdomain(number), x);
    if (window > 0) lit.push_back(number);
    sum += window;
  }
  EXPECT_NEAR(sum, 1, 1e-9);
  std::vector<int> covering;
  partition.add_covering(x, covering);
  EXPECT_EQ(covering, lit);
  const int own = partition.locate(x);
  const auto& [lower, upper] = partition.subdomain(own).core;
  EXPECT_GE(std::min((x - lower).minCoeff(), (upper - x).minCoeff()), 0);
  std::erase(lit, own);
  EXPECT_TRUE(std::ranges::includes(partition.neighbours(own), lit));
}

TEST(Partitions, HaveWindowsThatSumToOneOnAnyShape) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const int dim = 2 + static_cast<int>(seed % 2);
    const Geometry shape = Forest(seed, sites[seed % sites.size()]).tree(dim, 3);
    const Points points = shape.sample(Region::interior, {60, Sequence::pseudo});
    const double overlap = (seed + 1) / 12.0;
    for (const Partition& partition : {Partition::grid(shape, std::vector(dim, 3), overlap),
                                       Partition::bisection(shape, 13, overlap)}) {
      for (const auto x : points.rowwise()) expect_partition_of_unity(partition, x);
    }
  }
}

TEST(Partitions, BisectionBalancesThePointsOrTheGeometry) {
  const Geometry ring = Disk({0, 0}, 1) - Disk({0.3, 0}, 0.5);
  const Points even = ring.sample(Region::interior, {7000, Sequence::halton});
  const Points crowded = even.array().cube();
  const auto spread = [](const Partition& partition, const Points& points) {
    std::vector<int> counts(partition.size());
    for (const auto x : points.rowwise()) ++counts[partition.locate(x)];
    return std::ranges::max(counts) - std::ranges::min(counts);
  };
  EXPECT_EQ(spread(Partition::bisection(ring, 7, 0, crowded), crowded), 0);
  EXPECT_LT(spread(Partition::bisection(ring, 7), even), 40);
}

TEST(Partitions, AGridHasNoBoxOutsideTheGeometry) {
  const Geometry corner = Rectangle({0, 0}, {4, 4}) - Rectangle({2, 2}, {5, 5});
  EXPECT_EQ(Partition::grid(corner, {4, 4}).size(), 12);
}

TEST(Partitions, FacesAreSampledWithinTheGeometry) {
  const Disk disk({0, 0}, 1);
  const Partition partition = Partition::layers(disk, {{0.6}, {0}});
  EXPECT_EQ(partition.neighbours(0), (std::vector{1, 2, 3}));
  ASSERT_EQ(partition.faces().size(), 4);
  double length = 0;
  for (const Partition::Face& face : partition.faces()) {
    const Points x = Partition::sample(face, disk, {1000, Sequence::halton});
    length += (face.box.upper - face.box.lower).sum() * static_cast<double>(x.rows()) / 1000;
    const Eigen::RowVectorXd step = 1e-9 * Eigen::RowVectorXd::Unit(2, face.axis);
    EXPECT_EQ(partition.locate(x.row(5) - step), face.below);
    EXPECT_EQ(partition.locate(x.row(5) + step), face.above);
  }
  EXPECT_NEAR(length, 2 + 1.6, 0.01);
}

TEST(Partitions, RefuseBadArguments) {
  const Rectangle square({0, 0}, {1, 1});
  EXPECT_REFUSED(Partition::grid(square, {2}), "given for 1 axes");
  EXPECT_REFUSED(Partition::grid(square, {2, 0}), "not 0");
  EXPECT_REFUSED(Partition::grid(square, {300, 300}), "not 90000");
  EXPECT_REFUSED(Partition::grid(square, {2, 2}, 1.5), "the overlap is 1.5");
  EXPECT_REFUSED(Partition::layers(square, {{0.5, 0.4}, {}}), "must increase");
  EXPECT_REFUSED(Partition::layers(square, {{std::nan("")}, {}}), "must increase");
  EXPECT_REFUSED(Partition::bisection(square, 3, 0, Points::Zero(9, 2)), "too much alike");
  EXPECT_REFUSED(Partition(square.bounds(), {{.at = 0.5, .below = 2}}), "does not fit");
}

}  // namespace
}  // namespace pinn::test
