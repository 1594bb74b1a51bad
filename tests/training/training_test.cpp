#include <cmath>
#include <limits>
#include <set>
#include <sstream>

#include <gtest/gtest.h>

#include <pinn/training/detail/step_times.hpp>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

std::vector<std::int64_t> steps_of(const TrainResult& result) {
  std::vector<std::int64_t> steps(result.history.evaluations.size());
  std::ranges::transform(result.history.evaluations, steps.begin(), &Evaluation::step);
  return steps;
}

TEST(Training, SolvesPoissonsEquation) {
  Model model =
      compiled(problem_with(poisson, {200, 40, 0, 400, Sequence::sobol, Scaling::strong, bump}),
               {.loss_weights = {1, 100}, .metrics = {"l2 relative error"}});
  model.train({.iterations = 3000, .callbacks = {Resampler{.period = 500}}});
  model.restore_best();
  EXPECT_EQ(model.engine(), "taylor");
  EXPECT_LT(model.evaluate().metrics[0], 2e-2);
  EXPECT_NEAR(model.predict(Points{{0.5, 0.5}}).item<double>(), 1, 2e-2);
}

TEST(Training, FollowsAdamAsPublished) {
  // One point at x = 2, u = wx + b, and the loss 3(u − 1)².
  const PDE problem(Interval(0, 4), [](auto&, auto& u) { return u - 1; }, {}, {.num_domain = 1});
  Model model(alone(), problem, FNN({1, 1}, "tanh"), quiet_double);
  Eigen::Array2d theta(weights(model)[0].item<double>(), 0);
  Eigen::Array2d m = Eigen::Array2d::Zero();
  Eigen::Array2d v = m;
  for (int t = 1; t <= 20; ++t) {
    const Eigen::Array2d g = 6 * (2 * theta[0] + theta[1] - 1) * Eigen::Array2d(2, 1);
    m = 0.8 * m + 0.2 * g;
    v = 0.9 * v + 0.1 * g * g;
    theta -= 0.05 * m / (1 - std::pow(0.8, t)) / ((v / (1 - std::pow(0.9, t))).sqrt() + 1e-3);
  }
  model.compile({.lr = 0.05, .beta1 = 0.8, .beta2 = 0.9, .epsilon = 1e-3}, {.loss_weights = {3}});
  const TrainResult result = model.train({.iterations = 20});
  EXPECT_NEAR(weights(model)[0].item<double>(), theta[0], 1e-14);
  EXPECT_NEAR(weights(model)[1].item<double>(), theta[1], 1e-14);
  EXPECT_NEAR(result.final_loss, 3 * std::pow(2 * theta[0] + theta[1] - 1, 2), 1e-14);
}

TEST(Training, LossesAndMetricsAreWhatTheirNamesSay) {
  Model model = compiled(
      problem_with(), {{2, 30}, {"L2 relative error", "mean squared error", "max absolute error"}},
      quiet_double);
  const Evaluation found = model.evaluate();
  const Points grid = square().sample(Region::interior, {25, Sequence::grid});
  const Tensor truth = model.network().predict(grid, [](auto& x, auto&) { return bump(x); });
  const Tensor error = model.predict(grid) - truth;
  const Tensor on_boundary = model.predict(square().sample(Region::boundary, {16}));
  EXPECT_NEAR(found.test_losses[0],
              2 * model.network().predict(grid, poisson).square().mean().item<double>(), 1e-11);
  EXPECT_NEAR(found.train_losses[1], 30 * on_boundary.square().mean().item<double>(), 1e-13);
  EXPECT_NEAR(found.metrics[0], (error.norm() / truth.norm()).item<double>(), 1e-14);
  EXPECT_NEAR(found.metrics[1], error.square().mean().item<double>(), 1e-14);
  EXPECT_NEAR(found.metrics[2], error.abs().max().item<double>(), 1e-14);
}

TEST(Training, TwoCallsEqualOne) {
  Model once = compiled();
  Model twice = compiled();
  const auto options = [](int steps) { return TrainOptions{steps, 10, {Resampler{.period = 4}}}; };
  EXPECT_EQ(steps_of(once.train(options(25))), (std::vector<std::int64_t>{0, 10, 20, 25}));
  twice.train(options(7));
  EXPECT_EQ(steps_of(twice.train(options(18))), (std::vector<std::int64_t>{7, 10, 20, 25}));
  EXPECT_TRUE(weights(once).equal(weights(twice)));
}

TEST(Training, KeepsTheWeightsWithTheLowestLoss) {
  Model model = compiled();
  model.compile({.lr = 0.5});
  double lowest = std::numeric_limits<double>::infinity();
  const auto watch = [&](const Step& step) { lowest = std::min(lowest, step.loss()); };
  const TrainResult result = model.train({.iterations = 60, .callbacks = {watch}});
  ASSERT_LT(lowest, result.final_loss);
  model.restore_best();
  const Evaluation best = model.evaluate();
  EXPECT_EQ(result.best_loss, lowest);
  EXPECT_EQ(best.train_losses[0] + best.train_losses[1], lowest);
  EXPECT_EQ(best.step, result.best_step);
}

TEST(Training, ResamplingChangesThePointsItIsAskedTo) {
  const auto distinct_losses = [](Resampler resampler) {
    Model model = compiled();
    model.compile({.lr = 0});
    std::array<std::set<double>, 2> seen;
    const auto watch = [&](const Step& step) {
      for (const int term : {0, 1}) seen[term].insert(step.losses()[term]);
    };
    model.train({.iterations = 9, .callbacks = {resampler, watch}});
    return std::vector{seen[0].size(), seen[1].size()};
  };
  EXPECT_EQ(distinct_losses({.period = 3}), (std::vector<std::size_t>{3, 1}));
  EXPECT_EQ(distinct_losses({.period = 3, .interior = false, .boundary = true}),
            (std::vector<std::size_t>{3, 3}));
  EXPECT_EQ(distinct_losses({.period = 0}), (std::vector<std::size_t>{1, 1}));
}

TEST(Training, AnExactSolutionKeepsZeroLossAsBoundaryPointsChange) {
  const auto exact = [](const Tensor& x) { return bump(x) + column(x, 0); };
  const auto left = [](const Point& x) { return x[0] < 0.4; };
  PDEOptions options = few_points();
  options.train_distribution = Sequence::pseudo;
  const PDE problem(square(), poisson,
                    {DirichletBC(square(), exact, {.where = left}),
                     DirichletBC(square(), exact, {.where = std::not_fn(left)})},
                    options);
  Model model(alone(), problem,
              small_net({.output = [&](auto& x, auto& y) { return exact(x) + 0 * y; }}), quiet);
  model.compile({}, {.engine = Engine::taylor});
  const TrainResult result = model.train({8, 1, {Resampler{.period = 1, .boundary = true}}});
  ASSERT_EQ(result.history.evaluations.size(), 9);
  for (const Evaluation& evaluation : result.history.evaluations) {
    EXPECT_LT(std::ranges::max(evaluation.train_losses), 1e-10);
    EXPECT_LT(std::ranges::max(evaluation.test_losses), 1e-10);
  }
}

TEST(Training, ABoundaryValueIsNotCached) {
  double level = 0;
  const DirichletBC moving(square(),
                           [&](const Tensor& x) { return level * at::ones_like(column(x, 0)); });
  Model model = compiled({square(), poisson, {moving}, few_points()});
  level = 1000;
  EXPECT_NEAR(model.evaluate().train_losses[1], 1e6, 1e4);
}

TEST(Training, EarlyStoppingLooksAtEveryStep) {
  Model model = compiled();
  const TrainOptions options{
      .iterations = 300, .display_every = 1000, .callbacks = {EarlyStopping{100}}};
  model.compile({.lr = 1e-4});
  EXPECT_EQ(model.train(options).iterations, 300);
  model.compile({.lr = 0});
  EXPECT_EQ(model.train(options).iterations, 101);
}

TEST(Training, ANonFiniteLossNamesItsTermAndKeepsTheLastGoodWeights) {
  for (const Engine engine : {Engine::taylor, Engine::autograd}) {
    double value = 0;
    const DirichletBC inlet(square(), [&](const Tensor& x) { return value * column(x, 0); },
                            {.name = "inlet"});
    const PDE problem(square(), poisson, {inlet}, few_points());
    Model reference = compiled(problem, {.engine = engine});
    reference.train({.iterations = 4});

    Model model = compiled(problem, {.engine = engine});
    const auto spoil = [&](const Step& step) { value = step.number() == 5 ? std::nan("") : 0; };
    EXPECT_REFUSED(model.train({.iterations = 9, .callbacks = {spoil}}),
                   "\"inlet\" is nan at step 5; the model keeps the weights of step 4");
    EXPECT_TRUE(weights(model).equal(weights(reference)));
    value = 0;
    EXPECT_EQ(model.train({.iterations = 2}).iterations, 2);
  }
}

TEST(Training, ANonFiniteGradientNeverReachesTheWeights) {
  Model model = compiled(problem_with([](auto&, auto& u) { return (u - u.detach()).sqrt(); }));
  const Tensor before = weights(model);
  EXPECT_THROW(model.train({.iterations = 1}), NonFiniteLoss);
  EXPECT_TRUE(weights(model).equal(before));
}

TEST(Training, ACallbackMayLookButNotRestart) {
  Model model = compiled();
  Model undisturbed = compiled();
  model.train(
      {.iterations = 3, .callbacks = {[&](Step&) { EXPECT_GT(model.evaluate().step, 0); }}});
  undisturbed.train({.iterations = 3});
  EXPECT_TRUE(weights(model).equal(weights(undisturbed)));
  EXPECT_REFUSED(model.train({.iterations = 1, .callbacks = {[&](Step&) { model.compile({}); }}}),
                 "a callback cannot call compile");
}

TEST(Training, ALogGetsPlainLines) {
  std::ostringstream log;
  compiled(problem_with(), {}, {.log = &log}).train({.iterations = 2});
  EXPECT_EQ(std::ranges::count(log.str(), '\n'), 3);
  EXPECT_EQ(log.str().find_first_of("\r\x1b"), std::string::npos);
}

TEST(StepTimes, KeepTheMedianOfALongRun) {
  detail::StepTimes times;
  EXPECT_EQ(times.median(), 0);
  for (int step = 0; step < 100'000; ++step) times.add(step);
  EXPECT_EQ(times.count(), 100'000);
  EXPECT_EQ(times.total(), 0.5 * 99'999 * 100'000);
  EXPECT_NEAR(times.median(), 50'000, 27);  // every 27th is kept by then
}

}  // namespace
}  // namespace pinn::test
