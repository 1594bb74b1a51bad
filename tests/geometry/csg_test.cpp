#include <cmath>
#include <ctime>
#include <numbers>

#include <gtest/gtest.h>

#include <pinn/geometry/shapes.hpp>

#include "geometry/properties.hpp"
#include "geometry/specimens.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

using std::numbers::pi;

Rectangle square(double x = 0, double y = 0) { return {{x, y}, {x + 1, y + 1}}; }

void expect_measures(const Geometry& shape, double interior, double boundary, double tolerance) {
  EXPECT_NEAR(shape.measure(Region::interior) / interior, 1, tolerance);
  EXPECT_NEAR(shape.measure(Region::boundary) / boundary, 1, tolerance);
}

TEST(Csg, TheRimOfASmallFarHoleIsBoundaryInFloat32) {
  const Geometry plate = Rectangle({0, 0}, {100, 100}) - Disk({50, 50}, 0.05);
  for (int i = 0; i < 360; ++i) {
    const Vector direction = at({std::cos(i * pi / 180), std::sin(i * pi / 180)});
    const Vector x = in_float(at({50, 50}) + 0.05 * direction);
    ASSERT_TRUE(plate.on_boundary(x, float_epsilon));
    ASSERT_TRUE(plate.normal(x, float_epsilon).isApprox(-direction, 1e-3));
    ASSERT_FALSE(plate.on_boundary(x + 1e-3 * direction, float_epsilon));
  }
}

TEST(Csg, ASharedFloorIsBoundaryOnceAndASharedWallIsNot) {
  const Geometry overlapping = square() | square(0.5, 0);
  expect_measures(overlapping, 1.5, 5, 1e-10);
  const Geometry touching = Rectangle({0, 0}, {0.3, 1}) | Rectangle({0.1 + 0.2, 0}, {1, 1});
  expect_measures(touching, 1, 4, 1e-10);
  for (const double epsilon : {float_epsilon, 2.3e-16}) {
    for (const double x : {0.25, 0.5, 0.75, 1.0}) {
      EXPECT_EQ(overlapping.normal(at({x, 0}), epsilon), at({0, -1}));
    }
    EXPECT_EQ(touching.normal(at({0.3, 0}), epsilon), at({0, -1}));
    EXPECT_TRUE(touching.inside(at({0.3, 0.5}), epsilon));
    EXPECT_FALSE(touching.on_boundary(at({0.3, 0.5}), epsilon));
  }
}

TEST(Csg, AWallThatAFlushNotchRemovesIsGone) {
  for (const Site site : sites) {
    const Geometry shape =
        Rectangle(site({0, 0}), site({1, 1})) - Rectangle(site({0.7, 0}), site({1, 0.4}));
    expect_measures(shape, 0.88 * site.size * site.size, 4 * site.size, 1e-9);
    for (const auto& gone : {site({1, 0.2}), site({0.8, 0}), site({1, 0})}) {
      const Vector x = Vector::Map(gone.data(), 2);
      EXPECT_FALSE(shape.inside(x));
      EXPECT_FALSE(shape.on_boundary(in_float(x), float_epsilon));
    }
  }
}

TEST(Csg, CornersOfFlushShapesHaveTheNormalsOfTheResult) {
  const Geometry ell = Rectangle({0, 0}, {1, 2}) | square(1, 0);
  EXPECT_TRUE(ell.normal(at({1, 1})).isApprox(at({1, 1}).normalized()));
  EXPECT_TRUE((square() - square(0.5, 0)).normal(at({0.5, 0})).isApprox(at({1, -1}).normalized()));
  const Geometry four = square() | square(1, 0) | square(0, 1) | square(1, 1);
  EXPECT_TRUE(four.inside(at({1, 1})));
  EXPECT_FALSE(four.on_boundary(at({1, 1})));
  EXPECT_DOUBLE_EQ((square() | square(1, 1)).normal(at({1, 1})).norm(), 1);
  const Geometry bar = Cuboid({0, 0, 0}, {1, 1, 1}) | Cuboid({1, 0, 0}, {2, 1, 1});
  EXPECT_TRUE(bar.normal(at({1, 0, 0})).isApprox(at({0, -1, -1}).normalized()));
}

TEST(Csg, BoundaryPointsAreSpreadByMeasure) {
  const Disk disk({0.2, 0.2}, 0.05);
  const Geometry channel = Rectangle({0, 0}, {2.2, 0.41}) - disk;
  const Points points = channel.sample(Region::boundary, {400});
  int on_disk = 0;
  for (const auto x : points.rowwise()) on_disk += disk.on_boundary(x) ? 1 : 0;
  EXPECT_NEAR(on_disk, 400 * 0.1 * pi / (5.22 + 0.1 * pi), 2);
}

TEST(Csg, RejectionGivesDistinctEvenPoints) {
  const Geometry plate = square() - Disk({0.5, 0.5}, 0.4);
  for (const Sequence sequence : all_sequences) {
    EXPECT_TRUE(shards_unite(plate, Region::interior, {2000, sequence}, 3));
    const Vector mean = plate.sample(Region::interior, {2000, sequence}).colwise().mean();
    EXPECT_LT((mean - at({0.5, 0.5})).norm(), 0.03) << name_of(sequence);
  }
}

TEST(Csg, MeasuresInThePlaneAreExact) {
  const double lens = 2 * pi / 3 - std::sqrt(3) / 2;
  const Disk a({0, 0}, 1);
  const Disk b({1, 0}, 1);
  expect_measures(a & b, lens, 4 * pi / 3, 1e-10);
  expect_measures(a | b, 2 * pi - lens, 8 * pi / 3, 1e-10);
  expect_measures(a - b, pi - lens, 2 * pi, 1e-10);
  expect_measures((a - Disk({0, 0}, 0.5)) | Disk({0, 0}, 0.5), pi, 2 * pi, 1e-10);
  expect_measures(Ellipse({0, 0}, 2, 1) & Rectangle({0, 0}, {9, 9}), pi / 2,
                  3 + 9.688448220547676 / 4, 1e-10);
  expect_measures(Interval(0, 3) - Interval(1, 2), 2, 4, 1e-10);
  // A disk that touches the walls, and a nick a millionth as long as its wall.
  expect_measures(square() - Disk({0.5, 0.5}, 0.5), 1 - pi / 4, 4 + pi, 1e-5);
  EXPECT_NEAR((square() - Disk({0.3, 0}, 1e-6)).measure(Region::boundary), 4 + (pi - 2) * 1e-6,
              1e-11);
}

TEST(Csg, MeasuresInSpaceAreClose) {
  const Cuboid cube({0, 0, 0}, {1, 1, 1});
  expect_measures(cube - Sphere({0, 0, 0}, 1), 1 - pi / 6, 6 - pi / 4, 2e-3);
  expect_measures(cube | cube.translated({0.5, 0, 0}), 1.5, 8, 2e-3);
  expect_measures(Sphere({0, 0, 0}, 1) & Cuboid({0, -1e4, -1e4}, {1e4, 1e4, 1e4}), 2 * pi / 3,
                  3 * pi, 2e-3);
  const Geometry drilled = cube - Cylinder({0.5, 0.5, -1e5}, {0.5, 0.5, 1e5}, 0.1);
  EXPECT_NEAR(drilled.measure("side"), 0.2 * pi, 1e-9);
}

TEST(Csg, AHugeCurvedShapeLeavesItsCutInASmallOne) {
  const Cuboid cube({0, 0, 0}, {1, 1, 1});
  for (const Geometry& huge : std::initializer_list<Geometry>{
           Sphere({0.5, 0.5, 1e4 + 0.5}, 1e4), Sphere({0.5 - 1e4, 0.5, 0.5}, 1e4),
           Cylinder({0, 0, -1}, {0, 0, 0.5}, 1e4),
           Cylinder({0, 0.5 - 1e4, -1}, {0, 0.5 - 1e4, 2}, 1e4)}) {
    EXPECT_NEAR((cube - huge.named("cut")).measure("cut"), 1, 0.01);
  }
}

TEST(Csg, FarApartShapesAreSampledDirectly) {
  const Geometry pair = Disk({0, 0}, 1) | Disk({1e4, 1e4}, 2);
  for (const Sequence sequence : all_sequences) {
    const Points points = pair.sample(Region::interior, {1000, sequence});
    EXPECT_NEAR((points.col(0).array() > 9).cast<double>().mean(), 0.8, 0.04);
  }
}

TEST(Csg, AnEmptyOrVanishinglyThinShapeIsAnErrorAtOnce) {
  const std::clock_t start = std::clock();
  const Sphere ball({0, 0, 0}, 1);
  EXPECT_REFUSED(Disk({0, 0}, 1) - Disk({0, 0}, 2), "the difference of the shapes is empty");
  EXPECT_REFUSED(Disk({0, 0}, 1) - Disk({0, 0}, 1 - 1e-9), "too thin");
  EXPECT_REFUSED(Disk({0, 0}, 1) & Disk({1.9, 1.9}, 1), "the intersection of the shapes is empty");
  EXPECT_REFUSED(square() & square(1, 0), "is empty");
  EXPECT_REFUSED(square() & square(1 - 1e-15, 0), "too thin");
  EXPECT_REFUSED(ball - Sphere({0, 0, 0}, 1), "is empty");
  EXPECT_LT(std::clock() - start, CLOCKS_PER_SEC);
  EXPECT_TRUE(samples_lie_where_they_claim(ball - Sphere({0, 0, 0}, 0.999), {50}));
}

TEST(Csg, APlateTakesAHundredHoles) {
  Geometry plate = Rectangle({0, 0}, {10, 10});
  for (int row = 0; row < 10; ++row) {
    for (int column = 0; column < 10; ++column) {
      plate = plate - Disk({row + 0.5, column + 0.5}, 0.25);
    }
  }
  EXPECT_NEAR(plate.measure(Region::boundary), 40 + 50 * pi, 1e-9);
  EXPECT_TRUE(samples_lie_where_they_claim(plate, {100}));
}

TEST(Csg, ManyShapesMayShareACorner) {
  Geometry stairs = Rectangle({0, 0}, {1, 10});
  for (int i = 2; i <= 10; ++i) stairs = stairs | Rectangle({0, 0}, {1.0 * i, 11.0 - i});
  EXPECT_TRUE(stairs.normal(at({0, 0}), float_epsilon).isApprox(at({-1, -1}).normalized()));
  expect_measures(stairs, 55, 40, 1e-10);
}

TEST(Csg, BadCombinationsAreRefused) {
  EXPECT_REFUSED(square() | Interval(0, 1), "2 and 1 dimensions");
  EXPECT_REFUSED(square() - GeometryXTime(Interval(0, 1), {0, 1}), "in space first");
  Geometry deep = square();
  for (int i = 0; i < 500; ++i) deep = deep.translated({1, 0});
  EXPECT_REFUSED(deep | square(), "nests over 500");
}

}  // namespace
}  // namespace pinn::test
