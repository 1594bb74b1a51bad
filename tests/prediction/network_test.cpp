#include <cmath>
#include <tuple>

#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>
#include <gtest/gtest.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/forward.hpp>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

/// 3 sin(2x + 0.5) − 1, inside the transforms.
Network by_hand(const Transforms& transforms = {}) {
  return {FNN({1, 1, 1}, "sin", {.transforms = transforms}),
          at::tensor({2.0, 0.5, 3.0, -1.0}, at::kDouble), 1};
}

TEST(Network, PredictsThroughItsTransforms) {
  const Network network = by_hand(
      {.input = [](auto& x) { return x * x; }, .output = [](auto& x, auto& y) { return x * y; }});
  EXPECT_DOUBLE_EQ(network.predict(Points{{0.3}}).item<double>(), 0.3 * (3 * std::sin(0.68) - 1));
}

TEST(Network, PredictsDerivativesAtAnyNumberOfPoints) {
  const c10::NoGradGuard as_users_do;
  const Points x = Interval(0, 1).sample(Region::interior, {.total = 2500});
  const Tensor curvature =
      by_hand().predict(x, [](auto& points, auto& u) { return hessian(u, points); });
  EXPECT_LT(relative_distance(curvature, -4 * (by_hand().predict(x) + 1)), 1e-14);
  EXPECT_EQ(by_hand().predict(Points(0, 1)).sizes(), (at::IntArrayRef{0, 1}));
}

Points many_points() { return Interval(0, 1).sample(Region::interior, {.total = 9001}); }

TEST(Network, PredictsAtManyPointsWithoutHandingThemToTheOperator) {
  const Network network = by_hand({.output = [](auto& x, auto& y) { return x * y; }});
  const Tensor x = detail::to_tensor(many_points(), at::kDouble);
  std::int64_t most_seen = 0;
  const Tensor found = network.predict(x, [&](auto& points, auto& u) {
    most_seen = std::max(most_seen, points.size(0));
    return at::cat({u, hessian(u, points)}, 1);
  });
  const Tensor u = x * (3 * sin(2 * x + 0.5) - 1);
  const Tensor curvature = 12 * (cos(2 * x + 0.5) - x * sin(2 * x + 0.5));
  EXPECT_LT(relative_distance(found, at::cat({u, curvature}, 1)), 1e-14);
  EXPECT_LT(most_seen, 200);
  EXPECT_LT(relative_distance(network.predict(x), u), 1e-14);
  const c10::InferenceMode no_autograd;
  EXPECT_LT(relative_distance(x * by_hand().predict(x), u), 1e-14);
}

TEST(Network, PredictsTheSameOnSubdomainsAtManyPointsAsAtFew) {
  const Decomposed fnn(FNN({1, 4, 1}, "tanh"), Partition::grid(Interval(0, 1), {5}, 0.4));
  const Network network(fnn, detail::initial_parameters(fnn, 1, at::kDouble), 1);
  const Tensor x = detail::to_tensor(many_points(), at::kDouble);
  const auto jet = [](auto& points, auto& u) { return at::cat({u, hessian(u, points)}, 1); };
  EXPECT_LT(relative_distance(network.predict(x, jet).slice(0, 0, 9000, 90),
                              network.predict(x.slice(0, 0, 9000, 90), jet)),
            1e-13);
}

TEST(Network, PredictsAtManyPointsWhatTheFusedEngineDoesNotCover) {
  const Tensor x = detail::to_tensor(many_points(), at::kDouble);
  const Tensor found = by_hand().predict(x, [](auto&, auto& u) { return u.erfc(); });
  EXPECT_LT(relative_distance(found, (3 * sin(2 * x + 0.5) - 1).erfc()), 1e-14);
  const auto one_row = [](auto&, auto& u) { return u.sum(0, true); };
  EXPECT_THROW(std::ignore = by_hand().predict(x, one_row), std::invalid_argument);
}

TEST(Network, InitializersHaveTheirVariance) {
  for (const auto& [name, variance, is_uniform] : {std::tuple{"Glorot uniform", 2.0 / 400, true},
                                                   {"Glorot normal", 2.0 / 400, false},
                                                   {"He uniform", 2.0 / 100, true},
                                                   {"He normal", 2.0 / 100, false},
                                                   {"LeCun uniform", 1.0 / 100, true},
                                                   {"LeCun normal", 1.0 / 100, false}}) {
    const Tensor all =
        weights(Model(alone(), problem_with(), FNN({100, 300}, "tanh", {name}), quiet));
    const Tensor standard = all.slice(0, 0, 30'000) / std::sqrt(variance);
    EXPECT_NEAR(standard.mean().item<double>(), 0, 0.02) << name;
    EXPECT_NEAR(standard.square().mean().item<double>(), 1, 0.03) << name;
    EXPECT_NEAR(standard.pow(4).mean().item<double>(), is_uniform ? 1.8 : 3, 0.2) << name;
    EXPECT_EQ(all.slice(0, 30'000).abs().max().item<double>(), 0) << name;
  }
}

TEST(Network, BadDescriptionsAreRefused) {
  EXPECT_REFUSED(FNN({2, 1}, "tahn"), "unknown activation \"tahn\"; choose from \"sin\", \"tanh\"");
  EXPECT_REFUSED(FNN({2, 1}, "tanh", {"Xavier"}), "unknown initializer \"Xavier\"");
  EXPECT_REFUSED(FNN({2}, "tanh"), "an input and an output layer");
  EXPECT_REFUSED(FNN({2, 0, 1}, "tanh"), "at least one neuron");
  EXPECT_REFUSED(FNN({100'000, 100'000}, "tanh"), "more than 2^30 weights");
  EXPECT_REFUSED(Network(FNN({1, 1}, "sin"), at::zeros({3}), 1), "of shape (2)");
  EXPECT_REFUSED(by_hand().predict(at::zeros({4, 2})), "shape (N, 1), not (4, 2)");
}

}  // namespace
}  // namespace pinn::test
