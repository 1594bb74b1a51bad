#include <complex>
#include <numbers>

#include <ATen/ops/tensor.h>
#include <gtest/gtest.h>

#include <pinn/detail/tensors.hpp>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

Network fresh(const FNN& fnn) {
  return Model(alone(), problem_with(), fnn, quiet_double).network();
}

TEST(Features, APeriodicNetworkRepeatsWithItsDerivatives) {
  const Network network =
      fresh({{2, 8, 1},
             "tanh",
             {.normalization = {{1, 2}, {3, 4}}, .periodic = {{1, 0.7, 3}}, .fourier = {{1, 2}}}});
  const auto jet = [](auto& x, auto& u) {
    return at::cat({u, jacobian(u, x), laplacian(u, x)}, 1);
  };
  const Tensor here = network.predict(Points{{0.3, 0.1}}, jet);
  EXPECT_LT(relative_distance(network.predict(Points{{0.3, 1.5}}, jet), here), 1e-12);
  EXPECT_GT(relative_distance(network.predict(Points{{0.3, 0.45}}, jet), here), 1e-2);
  EXPECT_GT(relative_distance(network.predict(Points{{1.0, 0.1}}, jet), here), 1e-2);
}

TEST(Features, FourierFeaturesAreWavesOfTheGivenScales) {
  const FNN given({2, 1}, "tanh", {.fourier = {.frequencies = {2, 3}}});
  const Network network(given, at::tensor({10.0, 1.0, 0.0}, at::kDouble), 2);
  EXPECT_NEAR(network.predict(Points{{0.1, 0.2}}).item<double>(),
              10 * std::cos(0.8) + std::sin(0.8), 1e-14);
  const FNN drawn({2, 1}, "tanh", {.fourier = {.sigmas = {1, 10}, .count = 2000}});
  const Tensor scales =
      at::tensor(drawn.options().fourier.frequencies, at::kDouble).view({2, -1}).std(1);
  EXPECT_NEAR(scales[0].item<double>(), 1, 0.04);
  EXPECT_NEAR(scales[1].item<double>(), 10, 0.4);
}

TEST(Features, AFactorIsItsFormulaAndHoldsTheBoundaryAtZero) {
  const Geometry shape = Polygon({{0, 0}, {2, 0}, {1, 0.5}, {1, 2}}) - Disk({0.7, 0.5}, 0.1);
  const Formula factor = shape.distance_factor();
  const Points x = shape.sample(Region::interior, {20});
  const Tensor values = as_field(factor)(detail::to_tensor(x, at::kDouble));
  for (int i = 0; i < x.rows(); ++i) EXPECT_NEAR(values[i].item<double>(), factor(x.row(i)), 1e-14);
  const Network network = fresh({{2, 5, 1}, "tanh", {.factors = {factor}}});
  EXPECT_LT(network.predict(shape.sample(Region::boundary, {50})).abs().max().item<double>(), 1e-7);
  EXPECT_GT(network.predict(x).abs().max().item<double>(), 1e-3);
}

TEST(Features, ThoseOfACornerAreAPowerOfAComplexCoordinate) {
  const Corner corner{.point = {1, 2}, .gap = {0, 2}, .angle = 1.6 * std::numbers::pi};
  const Network network(FNN({2, 1}, "tanh", {.corners = {corner}}),
                        at::tensor({0.0, 0.0, 10.0, 1.0, 0.0}, at::kDouble), 2);
  const auto jet = [](auto& x, auto& u) { return at::cat({u, laplacian(u, x)}, 1); };
  for (const std::complex<double> z : {std::complex(-1e-3, 0.0), {0.5, 0.1}, {3.0, -2.0}}) {
    const std::complex<double> power = std::conj(std::pow(z / (z - 1.0), 1 / 1.6));
    const Tensor found = network.predict(Points{{1 - 2 * z.imag(), 2 + 2 * z.real()}}, jet);
    EXPECT_NEAR(found[0][0].item<double>(), 10 * power.real() + power.imag(), 1e-12);
    EXPECT_NEAR(found[0][1].item<double>(), 0, 1e-9);
  }
  EXPECT_EQ(network.predict(Points{{1, 2}}, jet).abs().sum().item<double>(), 0);
}

TEST(Features, BranchesOfAPfnnShareNothing) {
  const PFNN pfnn({1, {1, 1}, 2}, "sin");
  const Network network(pfnn, at::tensor({2.0, 3.0, 0.0, 1.0, 5.0, 7.0, 0.5, 0.25}, at::kDouble),
                        1);
  const Tensor u = network.predict(Points{{0.1}});
  EXPECT_NEAR(u[0][0].item<double>(), 5 * std::sin(0.2) + 0.5, 1e-15);
  EXPECT_NEAR(u[0][1].item<double>(), 7 * std::sin(1.3) + 0.25, 1e-15);
}

TEST(Features, BadOnesAreRefused) {
  EXPECT_REFUSED(PFNN({2, {4, 4}, 5, 2}, "tanh"), "[2, [4, 4], 5, 2] must keep its 2 branches");
  EXPECT_REFUSED(PFNN({2, {4, 4}, 3}, "tanh"), "must keep its 2 branches");
  EXPECT_REFUSED(FNN({2, 1}, "tanh", {.periodic = {{2, 1}}}), "input 2 cannot be periodic");
  EXPECT_REFUSED(FNN({2, 1}, "tanh", {.periodic = {{0, 0}}}), "period of 0");
  EXPECT_REFUSED(FNN({2, 1}, "tanh", {.fourier = {{-1}}}), "sigma");
  EXPECT_REFUSED(FNN({2, 3}, "tanh", {.factors = {{}, {}}}), "2 factors for 3 outputs");
  const auto with_corner = [](const Corner& one) { return FNN({2, 1}, "sin", {.corners = {one}}); };
  EXPECT_REFUSED(with_corner({{0, 0}, {1, 1}, {}, 3}), "angle is 3");
  EXPECT_REFUSED(with_corner({{0, 0}, {0, 0}, {}, 4}), "a gap that is not zero");
  EXPECT_REFUSED(with_corner({{0, 0}, {1}, {}, 4}), "a gap of 2 coordinates");
  EXPECT_REFUSED(with_corner({{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, 4}), "the network 2 inputs");
}

}  // namespace
}  // namespace pinn::test
