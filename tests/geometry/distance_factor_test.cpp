#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include <gtest/gtest.h>

#include <pinn/geometry/shapes.hpp>

#include "geometry/properties.hpp"
#include "geometry/specimens.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

using Names = std::vector<std::string>;

/// A value and two derivatives along a line, in float32.
struct Jet {
  float value = 0;
  float slope = 0;
  float curvature = 0;
};

Jet product(Jet a, Jet b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope,
          a.curvature * b.value + 2 * a.slope * b.slope + a.value * b.curvature};
}

Jet chain(Jet a, float value, float first, float second) {
  return {value, first * a.slope, first * a.curvature + second * a.slope * a.slope};
}

Jet angle(Jet y, Jet x) {
  const float r2 = x.value * x.value + y.value * y.value;
  const float slope = (x.value * y.slope - y.value * x.slope) / r2;
  const float growth = 2 * (x.value * x.slope + y.value * y.slope);
  return {std::atan2(y.value, x.value), slope,
          (x.value * y.curvature - y.value * x.curvature - slope * growth) / r2};
}

Jet apply(Formula::Op op, Jet a, Jet b) {
  switch (op) {
    case Formula::Op::add:
      return {a.value + b.value, a.slope + b.slope, a.curvature + b.curvature};
    case Formula::Op::subtract:
      return {a.value - b.value, a.slope - b.slope, a.curvature - b.curvature};
    case Formula::Op::multiply:
      return product(a, b);
    case Formula::Op::divide: {
      const float r = 1 / b.value;
      return product(a, chain(b, r, -r * r, 2 * r * r * r));
    }
    case Formula::Op::sqrt: {
      const float r = std::sqrt(a.value);
      return chain(a, r, 0.5F / r, -0.25F / (r * a.value));
    }
    case Formula::Op::atan2:
      return angle(a, b);
    default:
      throw std::logic_error("no distance factor uses this operation");
  }
}

Jet jet_of(const Formula& formula, const Point& x, const Point& direction) {
  std::vector<Jet> jets;
  jets.reserve(formula.steps.size());
  for (const auto& [op, a, b, value] : formula.steps) {
    if (op == Formula::Op::coordinate) {
      jets.push_back({static_cast<float>(x[a]), static_cast<float>(direction[a])});
    } else {
      jets.push_back(op == Formula::Op::constant ? Jet{static_cast<float>(value)}
                                                 : apply(op, jets[a], jets[b]));
    }
  }
  return jets.back();
}

bool is_finite(Jet jet) { return std::isfinite(jet.value + jet.slope + jet.curvature); }

testing::AssertionResult is_right_on_the_boundary(const Geometry& shape, const Formula& factor,
                                                  const Names& parts) {
  const Points points = shape.sample(Region::boundary, {60, Sequence::pseudo});
  int flat = 0;
  for (const auto x : points.rowwise()) {
    const Jet jet = jet_of(factor, x, -size_of(shape) * shape.normal(x));
    if (!is_finite(jet)) return failure_at(x, "no finite derivatives");
    if (std::ranges::none_of(parts, [&](const auto& part) { return shape.on_boundary(x, part); })) {
      if (factor(x) < 1e-9) return failure_at(x, "not positive off the parts");
      continue;
    }
    if (std::abs(factor(x)) > 1e-9) return failure_at(x, "not zero");
    if (jet.slope < 0.1) ++flat;
  }
  if (flat <= 6) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "flat at " << flat << " of 60 points: not only at corners";
}

testing::AssertionResult is_right_inside(const Geometry& shape, const Formula& factor) {
  const Points points = shape.sample(Region::interior, {150, Sequence::grid});
  double highest = 0;
  for (const auto x : points.rowwise()) {
    if (!(factor(x) > 1e-9)) return failure_at(x, "not positive");
    highest = std::max(highest, factor(x));
  }
  if (highest > 0.5 && highest < 1.5) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it reaches " << highest;
}

void expect_factor(const Geometry& shape, const Names& parts = {""}) {
  const Formula factor = shape.distance_factor(parts);
  EXPECT_TRUE(is_right_on_the_boundary(shape, factor, parts));
  EXPECT_TRUE(is_right_inside(shape, factor));
}

Polygon ell() { return Polygon({{-1, -1}, {1, -1}, {1, 0}, {0, 0}, {0, 1}, {-1, 1}}); }

TEST(DistanceFactor, IsThePolynomialWhereThereIsOne) {
  EXPECT_DOUBLE_EQ(Interval(0, 2).distance_factor()(at({0.5})), 0.75);
  EXPECT_DOUBLE_EQ(Rectangle({0, 0}, {1, 2}).distance_factor()(at({0.25, 0.5})), 0.5625);
  EXPECT_NEAR(Disk({1, 1}, 2).distance_factor()(at({2, 1})), 0.75, 2e-3);
  EXPECT_NEAR(GeometryXTime(Interval(0, 2), {0, 1}).distance_factor({"left"})(at({1, 0.3})), 0.5,
              2e-3);
}

TEST(DistanceFactor, SuitsEveryShapeAtAnySizeAndPlace) {
  for (const Site at : sites) {
    SCOPED_TRACE(testing::Message() << at.size << " " << at.distance);
    expect_factor(Ellipse(at({0, 0}), at.size, at.size / 3, 1));
    expect_factor(Triangle(at({0, 0}), at({1, 0}), at({0, 1})));
    expect_factor(StarShaped(at({0, 0}), at.size, {0, 0, at.size / 3}, {at.size / 5}));
    expect_factor(ell().rotated(1).scaled(at.size).translated(at({0, 0})));
    expect_factor(Sphere(at({0, 0, 0}), at.size));
    expect_factor(Cylinder(at({0, 0, 0}), at({1, 1, 0}), at.size), {"side", "top"});
    expect_factor(Cuboid(at({0, 0, 0}), at({1, 2, 1})), {"left", "front"});
  }
}

TEST(DistanceFactor, SuitsRandomTreesInThePlane) {
  for (unsigned seed = 0; seed < 18; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const Geometry tree = Forest(seed, sites[seed % 6]).tree(2, 2 + static_cast<int>(seed % 4));
    expect_factor(tree);
    if (const Names names = tree.boundary_names(); !names.empty()) expect_factor(tree, {names[0]});
  }
}

TEST(DistanceFactor, SuitsPartsHolesSlitsAndSeams) {
  const Geometry channel = Rectangle({0, 0}, {2.2, 0.41}) - Disk({0.2, 0.2}, 0.05).named("post");
  expect_factor(channel, {"post", "top", "bottom"});
  expect_factor(Disk({0, 0}, 1).named("arc", [](const Point& x) { return x[0] > -0.5; }), {"arc"});
  expect_factor(Disk({0, 0}, 1) | Disk({3, 0}, 1));
  expect_factor(Interval(0, 3) - Interval(1, 2));
  const Geometry slit = Rectangle({0, 0}, {1, 1}) - Rectangle({0.2, 0.499}, {1, 0.501});
  expect_factor(slit);
  const Geometry joined = Rectangle({0, 0}, {1, 2}) | Rectangle({1, 0}, {2, 1});
  expect_factor(joined);
  EXPECT_GT(joined.distance_factor()(at({1, 0.5})), 0.3);
}

TEST(DistanceFactor, SuitsSolids) {
  const Cuboid cube({0, 0, 0}, {1, 1, 1});
  expect_factor(cube - Cylinder({0.5, 0.5, 0}, {0.5, 0.5, 1}, 0.2), {"side", "left"});
  expect_factor(cube | Sphere({1, 1, 1}, 0.6));
  const Geometry notched = cube - Cuboid({0.5, 0.5, 0}, {1, 1, 1});
  expect_factor(notched);
  EXPECT_REFUSED(notched.distance_factor({"hole_left"}), "would meet the shape elsewhere");
  EXPECT_REFUSED((cube | Cuboid({1, 0, 0}, {2, 1, 0.5})).distance_factor(), "share part of a face");
  EXPECT_REFUSED(cube.distance_factor({"lid"}), "no part \"lid\"");
}

TEST(DistanceFactor, DoesNotVanishInAHundredDimensions) {
  const Hypercube cube(std::vector(100, 0.0), std::vector(100, 1.0));
  const Formula factor = cube.distance_factor();
  const Points points = cube.sample(Region::interior, {21, Sequence::pseudo});
  int sizeable = 0;
  for (const auto x : points.rowwise()) sizeable += factor(x) > 0.02 ? 1 : 0;
  EXPECT_GT(sizeable, 10);
  EXPECT_EQ(factor(cube.sample(Region::boundary, {1}).row(0)), 0);
}

TEST(DistanceFactor, HasModestDerivativesAtCornersAndCenters) {
  const auto expect_modest = [](const Geometry& shape, const Vector& x) {
    const Jet jet = jet_of(shape.distance_factor(), x, Vector::Ones(x.size()));
    EXPECT_LT(std::abs(jet.slope) + std::abs(jet.curvature), 1e4) << x;
  };
  for (const Vector& x : {at({0, 0}), at({1, 0}), at({-1, -1}), at({0, -1})}) {
    expect_modest(ell(), x);
  }
  expect_modest(StarShaped({0, 0}, 1, {0.2, 0.1}, {0.3}), at({0, 0}));
  expect_modest(Disk({0, 0}, 1) | Disk({1, 0}, 1), at({0, 0}));
  expect_modest(Cuboid({0, 0, 0}, {2, 2, 2}) - Cuboid({1, 1, 1}, {3, 3, 3}), at({1, 1, 1}));
}

TEST(DistanceFactor, IsSmoothWhereAnEdgeWouldContinue) {
  const Formula factor = ell().distance_factor();
  const Jet above = jet_of(factor, at({-0.5, 1e-5}), at({0, 1}));
  const Jet below = jet_of(factor, at({-0.5, -1e-5}), at({0, 1}));
  EXPECT_GT(above.value, 0.3);
  EXPECT_NEAR(above.slope, below.slope, 1e-3);
  EXPECT_NEAR(above.curvature, below.curvature, 1e-2);
}

TEST(Formula, EvaluatesItsStepsAndRefusesBadOnes) {
  using enum Formula::Op;
  const Formula angle{{{coordinate, 1, 0, 0}, {sin, 0, 0, 0}, {cos, 0, 0, 0}, {atan2, 1, 2, 0}}};
  EXPECT_DOUBLE_EQ(angle(at({0, 0.7})), 0.7);
  EXPECT_REFUSED(angle(at({0})), "an axis that the point lacks");
  EXPECT_REFUSED((Formula{{{sqrt, 0, 0, 0}}}(at({0}))), "later step");
  EXPECT_REFUSED(Formula()(at({0})), "no steps");
}

}  // namespace
}  // namespace pinn::test
