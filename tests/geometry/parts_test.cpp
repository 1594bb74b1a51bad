// Named parts of the boundary, and the axes of time and parameters.
#include <cmath>
#include <numbers>
#include <string>

#include <gtest/gtest.h>

#include <pinn/geometry/shapes.hpp>

#include "geometry/properties.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

using std::numbers::pi;
using Names = std::vector<std::string>;

Rectangle box() { return {{0, 0}, {2, 1}}; }

void expect_samples_on(const Geometry& shape, const std::string& part) {
  for (const Sequence sequence : all_sequences) {
    const Draw draw{.total = 24, .sequence = sequence};
    const Points points = shape.sample(part, draw);
    EXPECT_EQ(points.rows(), shape.count(part, draw));
    EXPECT_EQ(shape.sample(part, draw, {5, 9}), points.middleRows(5, 4));
    for (const auto x : points.rowwise()) {
      EXPECT_TRUE(shape.on_boundary(x, part)) << part << " " << x;
    }
  }
}

TEST(Parts, BoxesAndCylindersComeWithNames) {
  const Cuboid cuboid({0, 0, 0}, {1, 2, 3});
  EXPECT_EQ(cuboid.boundary_names(), (Names{"left", "right", "bottom", "top", "back", "front"}));
  EXPECT_EQ(cuboid.normal(at({0, 0, 3}), "front"), at({0, 0, 1}));
  EXPECT_DOUBLE_EQ(cuboid.measure("top"), 3);
  const Cylinder cylinder({0, 0, 0}, {0, 2, 0}, 1);
  EXPECT_DOUBLE_EQ(cylinder.measure("side"), 4 * pi);
  EXPECT_EQ(cylinder.normal(at({1, 2, 0}), "top"), at({0, 1, 0}));
  for (const auto& part : cylinder.boundary_names()) expect_samples_on(cylinder, part);
  EXPECT_EQ(Interval(2, 3).sample("right", {2}), (Points{{3.0}, {3.0}}));
}

TEST(Parts, RenamingMerges) {
  const Geometry pipe = box().renamed("bottom", "walls").renamed("top", "walls");
  EXPECT_EQ(pipe.boundary_names(), (Names{"left", "right", "walls"}));
  EXPECT_DOUBLE_EQ(pipe.measure("walls"), 4);
  EXPECT_EQ(pipe.sample("walls", {4, Sequence::grid}),
            (Points{{0.5, 0}, {1.5, 0}, {0.5, 1}, {1.5, 1}}));
  EXPECT_FALSE(pipe.on_boundary(at({0, 0.5}), "walls"));
  EXPECT_REFUSED(pipe.sample("top", {1}), R"(its parts are "left", "right", "walls")");
  EXPECT_REFUSED(pipe.on_boundary(at({1, 0.5}), "top"), "no part \"top\"");
  EXPECT_REFUSED(pipe.renamed("top", "lid"), "no part \"top\"");
  EXPECT_REFUSED(pipe.normal(at({0, 0.5}), "walls"), "not on the boundary part \"walls\"");
  EXPECT_REFUSED(pipe.named(""), "empty name");
}

TEST(Parts, NamesSurviveCsgAndMotions) {
  const Geometry shape = (box() - Disk({1, 0}, 0.5).named("bump") - Rectangle({1.8, -1}, {3, 2}))
                             .rotated(0.3)
                             .scaled(2);
  EXPECT_EQ(shape.boundary_names(), (Names{"left", "bottom", "top", "bump", "hole_left"}));
  EXPECT_NEAR(shape.measure("bump"), pi, 1e-10);
  EXPECT_NEAR(shape.measure("bottom"), 1.6, 1e-10);
  for (const auto& part : shape.boundary_names()) expect_samples_on(shape, part);
  EXPECT_NEAR((box() | box().translated({1, 0})).measure("bottom"), 3, 1e-10);
}

TEST(Parts, APredicateCutsACurveExactly) {
  const Geometry disk = Disk({0, 0}, 1).named("east", [](const Point& x) { return x[0] > 0.5; });
  EXPECT_NEAR(disk.measure("east"), 2 * pi / 3, 1e-12);
  EXPECT_TRUE(disk.sample("east", {1, Sequence::grid}).isApprox(at({1, 0})));
  expect_samples_on(disk.rotated(2).translated({5, 5}), "east");
  const Geometry twice = disk.named("east", [](const Point& x) { return x[1] > 0; });
  EXPECT_NEAR(twice.measure("east"), 4 * pi / 3, 1e-12);
  EXPECT_REFUSED(disk.named("far", [](const Point& x) { return x[0] > 2; }),
                 "\"far\": its predicate holds nowhere");
}

TEST(Parts, APredicateThatPicksAFaceIsThatFace) {
  const Geometry near = box().named("inlet", [](const Point& x) { return std::abs(x[0]) < 1e-5; });
  EXPECT_DOUBLE_EQ(near.measure("inlet"), 1);
  EXPECT_EQ(near.normal(at({0, 0}), "inlet"), at({-1, 0}));
  expect_samples_on(box().named("outlet", [](const Point& x) { return x[0] == 2; }).rotated(1),
                    "outlet");
}

TEST(Parts, APredicateCutsASurface) {
  const Geometry ball =
      Sphere({0, 0, 0}, 1).named("cap", [](const Point& x) { return x[0] > 0.5; });
  EXPECT_NEAR(ball.measure("cap"), pi, 2e-3 * pi);
  expect_samples_on(ball, "cap");
}

TEST(Products, AxesAreSpaceThenTimeThenParameters) {
  const GeometryXTime shape(GeometryXParameters(box(), {10}, {1000}), {1, 4});
  EXPECT_EQ(shape.space_dim(), 2);
  EXPECT_EQ(shape.time_axis(), 2);
  EXPECT_EQ(shape.bounds().upper, at({2, 1, 4, 1000}));
  EXPECT_DOUBLE_EQ(shape.measure(Region::interior), 2 * 3 * 990);
  EXPECT_DOUBLE_EQ(shape.measure(Region::initial), 2 * 990);
  EXPECT_DOUBLE_EQ(shape.measure("top"), 2 * 3 * 990);
  EXPECT_EQ(shape.normal(at({2, 0.5, 1, 10})), at({1, 0, 0, 0}));
  EXPECT_FALSE(shape.on_boundary(at({1, 0.5, 4, 1000})));
  EXPECT_FALSE(shape.inside(at({1, 0.5, 5, 20})));
  EXPECT_DOUBLE_EQ(shape.signed_distance(at({1, 0.25, 1, 10})), -0.25);
  EXPECT_EQ(shape.translated({1, 1}).bounds().lower, at({1, 1, 1, 10}));
}

TEST(Products, EveryRegionIsSampledEvenly) {
  for (const Geometry& space :
       std::initializer_list<Geometry>{Interval(0, 1), box() - Disk({1, 0.5}, 0.3)}) {
    const GeometryXParameters shape(GeometryXTime(space, {0.1, 2.1}), {0}, {1000});
    const int t = space.dim();
    for (const Sequence sequence : all_sequences) {
      SCOPED_TRACE(name_of(sequence));
      EXPECT_TRUE(samples_lie_where_they_claim(shape, {50, sequence}));
      for (const Region region : {Region::interior, Region::boundary, Region::initial}) {
        EXPECT_TRUE(shards_unite(shape, region, {50, sequence}, 3));
        EXPECT_TRUE(resampling_moves(shape, region, {50, sequence}));
        const Points points = shape.sample(region, {1000, sequence});
        EXPECT_NEAR(points.col(t).mean(), region == Region::initial ? 0.1 : 1.1, 0.06);
        EXPECT_NEAR(points.col(t + 1).array().square().mean() / 1e6, 1.0 / 3, 0.03);
        EXPECT_EQ(shape.on_initial(in_float(points.row(7)), float_epsilon),
                  region == Region::initial);
      }
    }
  }
}

TEST(Products, APredicateMaySeeTimeAndParameters) {
  const Geometry late = GeometryXTime(Interval(0, 1), {0, 4}).named("late", [](const Point& x) {
    return x[0] == 1 && x[1] > 3;
  });
  EXPECT_NEAR(late.measure("late"), 1, 1e-12);
  expect_samples_on(late, "late");
  const Geometry high = GeometryXParameters(box(), {0}, {1}).named("high", [](const Point& x) {
    return x[2] > 0.75;
  });
  const GeometryXTime timed(high, {5, 6});
  EXPECT_GT(timed.sample("high", {50}).col(3).minCoeff(), 0.75);
  EXPECT_NEAR(timed.measure("high"), 1.5, 3e-3);
}

TEST(Products, TimeAloneIsTheDomainOfAnOde) {
  const TimeDomain time(1, 3);
  EXPECT_EQ(time.space_dim(), 0);
  EXPECT_EQ(time.time_axis(), 0);
  EXPECT_EQ(time.sample(Region::initial, {1}), at({1}));
  EXPECT_EQ(time.sample(Region::boundary, {2}), (Points{{1.0}, {3.0}}));
  EXPECT_TRUE(time.on_initial(at({1})));
  EXPECT_FALSE(time.on_initial(at({3})));
  EXPECT_EQ(GeometryXParameters(time, {0}, {4}).sample(Region::initial, {2, Sequence::grid}),
            (Points{{1, 1}, {1, 3}}));
}

TEST(Products, BadRequestsAreRefused) {
  EXPECT_REFUSED(TimeDomain(1, 0), "a TimeDomain from (1) to (0)");
  EXPECT_REFUSED(GeometryXTime(TimeDomain(0, 1), {0, 1}), "already has a time axis");
  EXPECT_REFUSED(GeometryXParameters(box(), {0, 0}, {1}), "same number");
  EXPECT_REFUSED(box().sample(Region::initial, {1}), "no time axis");
  EXPECT_REFUSED(TimeDomain(0, 1).scaled(2), "no axes of space");
  EXPECT_EQ(box().sample(Region::initial, {0}).rows(), 0);
}

}  // namespace
}  // namespace pinn::test
