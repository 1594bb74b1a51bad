#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include <pinn/geometry/shapes.hpp>

#include "geometry/properties.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

using std::numbers::pi;
using Vertices = std::vector<std::vector<double>>;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

void expect_exact_measures(const Geometry& shape, double interior, double boundary) {
  EXPECT_NEAR(shape.measure(Region::interior) / interior, 1, 1e-12);
  EXPECT_NEAR(shape.measure(Region::boundary) / boundary, 1, 1e-12);
}

TEST(Shapes, MeasuresHaveTheirClosedForms) {
  expect_exact_measures(Interval(1, 4), 3, 2);
  expect_exact_measures(Cuboid({0, 0, 0}, {1, 2, 3}), 6, 22);
  expect_exact_measures(Disk({1, 2}, 3), 9 * pi, 6 * pi);
  expect_exact_measures(Sphere({1, 2, 3}, 2), 32 * pi / 3, 16 * pi);
  const double ball = std::pow(pi, 50) / std::tgamma(51);
  expect_exact_measures(Hypersphere(std::vector(100, 0.0), 1), ball, 100 * ball);
  expect_exact_measures(Triangle({0, 0}, {0, 3}, {4, 0}), 6, 12);
  expect_exact_measures(Cylinder({0, 0, 0}, {1, 2, 2}, 2), 12 * pi, 20 * pi);
  expect_exact_measures(Ellipse({0, 0}, 2, 1, 0.3), 2 * pi, 9.688448220547676);
  expect_exact_measures(Disk({1, 2}, 3).scaled(2).rotated(1), 36 * pi, 12 * pi);
  EXPECT_NEAR(StarShaped({0, 0}, 1, {0.2}, {0, 0.3}).measure(Region::interior), 1.065 * pi, 1e-12);
}

TEST(Shapes, DistancesHaveTheirClosedForms) {
  EXPECT_DOUBLE_EQ(Rectangle({0, 0}, {1, 1}).signed_distance(at({4, 5})), 5);
  EXPECT_DOUBLE_EQ(Rectangle({0, 0}, {1, 1}).signed_distance(at({0.25, 0.5})), -0.25);
  EXPECT_DOUBLE_EQ(Disk({1, 1}, 2).scaled(3).signed_distance(at({3, 4})), -5);
  EXPECT_DOUBLE_EQ(Cylinder({0, 0, 0}, {0, 0, 1}, 1).signed_distance(at({4, 0, 5})), 5);
  EXPECT_DOUBLE_EQ(Triangle({0, 0}, {4, 0}, {0, 3}).signed_distance(at({4, 3})), 2.4);
  // From (x, 0) near the center, the ellipse is b √(1 − x²/(a² − b²)) away.
  EXPECT_NEAR(Ellipse({0, 0}, 2, 1).signed_distance(at({1, 0})), -std::sqrt(2.0 / 3), 1e-14);
  EXPECT_NEAR(StarShaped({0, 0}, 1, {0, 0, 0.3}, {}).signed_distance(at({0, 0})), -0.7, 1e-14);
  EXPECT_NEAR(StarShaped({0, 0}, 1, {}, {0.3}).signed_distance(at({0, 2})), 0.7, 1e-14);
}

TEST(Shapes, ANeedleOfAnEllipseAndASpikyStarKnowTheirBoundary) {
  std::vector<double> spikes(40);
  spikes.back() = 0.6;
  for (const Geometry& shape : std::initializer_list<Geometry>{
           Ellipse({3, 1}, 1, 1e-3, 0.2), StarShaped({0, 0}, 1, spikes, {0.2})}) {
    EXPECT_TRUE(samples_lie_where_they_claim(shape, {500, Sequence::grid}));
  }
}

TEST(Shapes, AGridOnACurveIsTheMidpointRuleInArcLength) {
  const Points x = Triangle({0, 0}, {4, 0}, {4, 3}).sample(Region::boundary, {3, Sequence::grid});
  EXPECT_TRUE(x.isApprox(Points{{2, 0}, {4, 2}, {1.6, 1.2}}));

  const Ellipse ellipse({0, 0}, 3, 1);
  const Points points = ellipse.sample(Region::boundary, {200, Sequence::grid});
  double flux = 0;
  for (const auto point : points.rowwise()) flux += point[0] * ellipse.normal(point)[0];
  EXPECT_NEAR(flux / 200 * ellipse.measure(Region::boundary), 3 * pi, 1e-9);
}

TEST(Shapes, AGridInADiskIsALattice) {
  const Points points = Disk({0, 0}, 1).sample(Region::interior, {1000, Sequence::grid});
  EXPECT_LT(points.rows(), 1100);
  EXPECT_LT(distinct_rows(points.col(0)), 40);
}

TEST(Shapes, APentagonHasItsEdgesNormalsAtAnySize) {
  const Points corners{{0, 0}, {1, 0.1}, {1.3, 0.9}, {0.4, 1.4}, {-0.3, 0.7}, {0, 0}};
  for (const double size : {1.0, 100.0}) {
    Vertices vertices;
    for (const auto x : corners.rowwise()) vertices.push_back({size * x[0], size * x[1]});
    for (const Polygon& shape :
         {Polygon(vertices), Polygon({vertices.rbegin(), vertices.rend()})}) {
      for (int i = 0; i < 5; ++i) {
        const Vector run = corners.row(i + 1) - corners.row(i);
        const Vector x = in_float(size * (corners.row(i) + 0.37 * run));
        EXPECT_TRUE(shape.normal(x, float_epsilon).isApprox(at({run[1], -run[0]}).normalized()));
      }
    }
  }
}

TEST(Shapes, ACombIsFilledEvenly) {
  Vertices vertices{{100, -1}, {0, -1}};
  for (int i = 0; i < 50; ++i) {
    const double x = 2 * i;
    vertices.insert(vertices.end(), {{x, 4}, {x + 1, 4}, {x + 1, 0}, {x + 2, 0}});
  }
  const Polygon comb(vertices);
  EXPECT_TRUE(samples_lie_where_they_claim(comb, {200}));
  const Points points = comb.sample(Region::interior, {6000});
  EXPECT_NEAR((points.col(1).array() > 0).cast<double>().mean(), 2.0 / 3, 0.01);
}

TEST(Shapes, NormalsAtCornersAreTheNormalisedSum) {
  EXPECT_TRUE(
      Cuboid({0, 0, 0}, {1, 2, 3}).normal(at({1, 0, 3})).isApprox(at({1, -1, 1}).normalized()));
  EXPECT_TRUE(Cylinder({0, 0, 0}, {0, 0, 1}, 2)
                  .normal(at({2, 0, 0}))
                  .isApprox(at({1, 0, -1}).normalized()));
  EXPECT_EQ(Interval(0, 1).normal(at({0})), at({-1}));
  EXPECT_REFUSED(Disk({0, 0}, 1).normal(at({0, 0.5})), "(0, 0.5): it is not on the boundary");
}

TEST(Motions, GoTheRightWayAndKeepBoundsTight) {
  const Geometry turned = Rectangle({1, 0}, {3, 1}).rotated(pi / 2, {1, 0});
  EXPECT_EQ(turned.bounds().lower, at({0, 0}));
  EXPECT_EQ(turned.bounds().upper, at({1, 2}));
  EXPECT_EQ(turned.normal(at({0.5, 2}), "right"), at({0, 1}));
  EXPECT_TRUE(Disk({0, 0}, 1).rotated(1).scaled(2, {1, 0}).bounds().upper.isApprox(at({1, 2})));
  const Geometry ball = Sphere({1, 0, 0}, 0.5).rotated_about({1, 1, 1}, 2 * pi / 3);
  EXPECT_TRUE(ball.translated({0, 0, 1}).bounds().upper.isApprox(at({0.5, 1.5, 1.5})));
  EXPECT_TRUE(Ellipse({0, 0}, 2, 1, pi / 4).inside(at({1.3, -1.3})));
}

TEST(Motions, AShapeBroughtFromAfarKeepsItsTolerance) {
  const Geometry disk = Disk({1e5, 1e5}, 1).translated({-1e5, -1e5});
  EXPECT_TRUE(samples_lie_where_they_claim(disk & Rectangle({0, -2}, {2, 2}), {100}));
}

TEST(Shapes, PeriodicImagesAreOnTheOppositeSide) {
  const Rectangle box({-1, 0}, {0.3, 2});
  EXPECT_EQ(box.periodic_image(at({-1, 0.5}), 0), at({0.3, 0.5}));
  EXPECT_EQ(box.periodic_image(at({0.1, 2}), 1), at({0.1, 0}));
  EXPECT_REFUSED(box.periodic_image(at({0, 0}), 2), "no axis 2");
  const Geometry cut =
      Rectangle({0, 0}, {2, 1}) - Rectangle({1, -1}, {3, 2}) - Disk({0.5, 0.5}, 0.3);
  EXPECT_TRUE(cut.periodic_image(at({0, 0.25}), 0).isApprox(at({1, 0.25}), 1e-14));
  EXPECT_EQ(cut.periodic_image(at({1, 0.25}), 0), at({0, 0.25}));
}

TEST(PointCloud, DrawsItsOwnPoints) {
  const Disk disk({50, 50}, 1);
  const Points inner = disk.sample(Region::interior, {30});
  const Points rim = disk.sample(Region::boundary, {20});
  const PointCloud cloud(inner, rim, 3 * (rim.array() - 50));
  for (const Sequence sequence : all_sequences) {
    EXPECT_TRUE(shards_unite(cloud, Region::interior, {30, sequence}, 4));
    EXPECT_TRUE(samples_lie_where_they_claim(cloud.rotated(1), {25, sequence}));
  }
  EXPECT_EQ(distinct_rows(cloud.sample(Region::boundary, {45})), 20);
  EXPECT_NE(cloud.sample(Region::interior, {5}),
            cloud.sample(Region::interior, {.total = 5, .round = 1}));
  EXPECT_TRUE(cloud.normal(in_float(rim.row(3)), float_epsilon).isApprox(disk.normal(rim.row(3))));
  EXPECT_FALSE(cloud.inside(at({50.01, 50})));
  const Geometry named = cloud.named("north", [](const Point& x) { return x[1] > 50.1; });
  const Points north = named.sample("north", {20});
  EXPECT_GT(north.col(1).minCoeff(), 50.1);
  EXPECT_EQ(distinct_rows(north), (rim.col(1).array() > 50.1).count());
}

TEST(PointCloud, SaysWhatItLacks) {
  const Points points{{0, 0}, {1, 1}};
  EXPECT_REFUSED(PointCloud(points).sample(Region::boundary, {1}), "no boundary");
  EXPECT_REFUSED(PointCloud(points, points).normal(points.row(0)), "no boundary normals");
  EXPECT_REFUSED(PointCloud(points).measure(Region::interior), "no measure");
  EXPECT_REFUSED(PointCloud(points).signed_distance(points.row(0)), "no signed distance");
  EXPECT_REFUSED(PointCloud(points, points).distance_factor(), "no distance factor");
  EXPECT_REFUSED(PointCloud(points) | Disk({0, 0}, 1), "cannot be combined");
  EXPECT_REFUSED(PointCloud(Points()), "at least one point");
  EXPECT_REFUSED(PointCloud(Points{{0, 0}, {nan, 0}}), "row 1");
  EXPECT_REFUSED(PointCloud(points, Points{{0, 0, 0}}), "have 3 coordinates");
  EXPECT_REFUSED(PointCloud(points, points, Points{{1, 0}}), "but 1 boundary normals");
  EXPECT_REFUSED(PointCloud(points, points, points), "row 0 of the PointCloud's normals is zero");
}

TEST(Shapes, BadPolygonsAreRefused) {
  EXPECT_REFUSED(Polygon({{0, 0}, {1, 1}, {1, 0}, {0, 1}}), "intersects itself");
  EXPECT_REFUSED(Polygon({{0, 0}, {2, 0}, {2, 2}, {1, 0}, {0, 2}}), "intersects itself");
  EXPECT_REFUSED(Polygon({{0, 0}, {1, 0}, {1, 0}, {0, 1}}), "vertices 1 and 2 coincide");
  EXPECT_REFUSED(Polygon(Vertices{{0, 0}, {1, 1}}), "from 3 to");
  EXPECT_REFUSED(Triangle({0, 0}, {1, 1}, {2, 2}), "flat");
  EXPECT_REFUSED(Triangle({0, 0}, {1, 1e-13}, {2, 0}), "too thin");
  EXPECT_REFUSED(Triangle({0, 0}, {1, 1, 1}, {2, 0}), "a vertex needs 2");
}

TEST(Shapes, BadArgumentsAreRefused) {
  EXPECT_REFUSED(Disk({0, 0}, -1), "the radius must be positive");
  EXPECT_REFUSED(Disk({0, nan}, 1), "finite coordinates");
  EXPECT_REFUSED(Disk({1, 1}, 1e-17), "too thin");
  EXPECT_REFUSED(Sphere({0, 0}, 1), "use Hypersphere");
  EXPECT_REFUSED(Hypersphere({0}, 1), "use Interval");
  EXPECT_REFUSED(Cuboid({0, 0}, {1, 1}), "use Hypercube");
  EXPECT_REFUSED(Cylinder({1, 1, 1}, {1, 1, 1}, 1), "height must be positive");
  EXPECT_REFUSED(Ellipse({0, 0}, 1, 1e-14), "too thin");
  EXPECT_REFUSED(StarShaped({0, 0}, 1, {0, 1.2}, {}), "must stay positive");
  EXPECT_REFUSED(StarShaped({0, 0}, 1, {nan}, {}), "a coefficient must be finite");
  EXPECT_REFUSED(Disk({0, 0}, 1).scaled(0), "the scale factor must be positive");
  EXPECT_REFUSED(Disk({0, 0}, 1).translated({1}), "the offset needs 2");
  EXPECT_REFUSED(Disk({0, 0}, 1).translated({1e18, 0}), "too thin");
  EXPECT_REFUSED(Sphere({0, 0, 0}, 1).rotated(1), "use rotated_about");
  EXPECT_REFUSED(Sphere({0, 0, 0}, 1).rotated_about({0, 0, 0}, 1), "length of the axis");
}

}  // namespace
}  // namespace pinn::test
