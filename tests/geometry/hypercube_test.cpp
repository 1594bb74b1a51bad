#include <limits>

#include <gtest/gtest.h>

#include <pinn/geometry/hypercube.hpp>

#include "support/errors.hpp"

namespace pinn {
namespace {

constexpr double float_epsilon = std::numeric_limits<float>::epsilon();

Eigen::RowVectorXd in_float(const Point& x) { return x.cast<float>().cast<double>(); }
Eigen::RowVectorXd at(double x) { return Eigen::RowVectorXd::Constant(1, x); }

TEST(Hypercube, TheMiddleOfATinyIntervalIsNotBoundary) {
  EXPECT_FALSE(Interval(0, 1e-6).on_boundary(in_float(at(5e-7)), float_epsilon));
  EXPECT_TRUE(Interval(0, 1e-6).on_boundary(in_float(at(1e-6)), float_epsilon));
  EXPECT_FALSE(Interval(1000, 1000.001).on_boundary(in_float(at(1000.0005)), float_epsilon));
}

TEST(Hypercube, BoundaryPointsSurviveFloat32AtAnySizeAndPlace) {
  for (const auto& [corner, side] :
       {std::pair{50.0, 0.05}, {0.0, 1e-6}, {-3e6, 7e5}, {1e3, 1e-3}}) {
    const Rectangle box({corner, corner}, {corner + side, corner + side});
    const Points points = box.sample(Region::boundary, {.total = 200});
    for (const auto point : points.rowwise()) {
      ASSERT_TRUE(box.on_boundary(in_float(point), float_epsilon)) << corner << " " << side;
    }
  }
}

TEST(Hypercube, PointsBeyondAFaceAreOutside) {
  const Rectangle square({0, 0}, {1, 1});
  EXPECT_FALSE(square.on_boundary(Eigen::RowVector2d(0, 1.5)));
  EXPECT_FALSE(square.inside(Eigen::RowVector2d(0.5, -1e-9)));
  EXPECT_FALSE(square.inside(Eigen::RowVector2d(0.5, std::numeric_limits<double>::quiet_NaN())));
}

TEST(Hypercube, BadBoxesAreRefused) {
  EXPECT_REFUSED(Interval(1, 1), "under its upper bound");
  EXPECT_REFUSED(Interval(0, std::numeric_limits<double>::infinity()), "finite");
  EXPECT_REFUSED(Hypercube({0, 0}, {1}), "same number of coordinates");
  EXPECT_REFUSED(Rectangle({0, 0, 0}, {1, 1, 1}), "use Hypercube");
  EXPECT_REFUSED(Interval(0, 1).inside(Eigen::RowVector2d(0, 0)), "2 coordinates");
}

}  // namespace
}  // namespace pinn
