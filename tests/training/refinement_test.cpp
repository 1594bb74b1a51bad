// The residual is a known function of x, so the loss shows where the points are.
#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

/// The mean of x² over the points of [0, 1], after one refinement by the residual x.
double mean_square_after(Refinement refinement, std::int64_t points) {
  const PDE problem(Interval(0, 1), [](auto& x, auto& u) { return x + 0 * u; }, {},
                    {.num_domain = points, .train_distribution = Sequence::grid});
  Model model(alone(), problem, FNN({1, 1}, "tanh"), quiet_double);
  model.compile({});
  refinement.period = 1;
  return model.train({.iterations = 2, .refinement = refinement}).final_loss;
}

TEST(Refinement, RarAddsTheWorstCandidates) {
  // The one point is 1/2, and the three new ones are within 1e-3 of 1.
  EXPECT_NEAR(mean_square_after({.method = Adaptive::rar, .candidates = 9000, .count = 3}, 1),
              3.25 / 4, 1e-3);
}

TEST(Refinement, RadAndRarDDrawFromTheirDensity) {
  // The density (k + 1)·x^k + c, over 1 + c
  const auto expected = [](double k, double c) { return ((k + 1) / (k + 3) + c / 3) / (1 + c); };
  for (const auto& [k, c] : {std::pair{1.0, 1.0}, {2.0, 0.0}, {0.0, 0.0}}) {
    Refinement refinement{Adaptive::rad, 1, 400'000, 4000, k, c};
    EXPECT_NEAR(mean_square_after(refinement, 4000), expected(k, c), 0.015);
    refinement.method = Adaptive::rar_d;
    EXPECT_NEAR(mean_square_after(refinement, 4000), (expected(k, c) + 1.0 / 3) / 2, 0.008);
  }
}

TEST(Refinement, TheLowestLossIsOfThePresentPoints) {
  Model model = compiled();
  model.compile({.lr = 0});
  EXPECT_EQ(model.train({.iterations = 8, .refinement = {Adaptive::rar, 5}}).best_step, 5);
}

TEST(Refinement, BadSettingsAreRefusedBeforeTraining) {
  EXPECT_REFUSED(compiled().train({.refinement = {Adaptive::rad, 0}}), "a period of at least 1");
  EXPECT_REFUSED(compiled().train({.refinement = {Adaptive::rad, 1, 40}}), "from 41 to 10^8");
  EXPECT_REFUSED(compiled().train({.refinement = {.method = Adaptive::rad, .k = -1}}), "a k and");
  EXPECT_REFUSED(compiled(problem_with([](auto&, auto& u) {
                   return u.cumsum(0);
                 })).train({.refinement = {Adaptive::rar}}),
                 "a point at a time");
}

}  // namespace
}  // namespace pinn::test
