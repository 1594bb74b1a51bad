#include <cmath>

#include <ATen/ops/eye.h>
#include <ATen/ops/outer.h>

#include <pinn/optim/detail/line_search.hpp>
#include <pinn/optim/detail/method.hpp>

#include "support/errors.hpp"
#include "support/folder.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

using detail::Probe, detail::Trial;

TEST(LineSearch, MeetsTheStrongWolfeConditionsFromAnyFirstLength) {
  // Moré and Thuente's first two functions, and one that overflows.
  const std::vector<std::function<Probe(double)>> functions{
      [](double a) { return Probe{a, -a / (a * a + 2), (a * a - 2) / std::pow(a * a + 2, 2)}; },
      [](double a) {
        const double b = a + 0.004;
        return Probe{a, std::pow(b, 5) - 2 * std::pow(b, 4), 5 * std::pow(b, 4) - 8 * b * b * b};
      },
      [](double a) { return Probe{a, std::exp(a) - 3 * a, std::exp(a) - 3}; }};
  for (const auto& function : functions) {
    for (const double first : {1e-3, 1e-1, 10.0, 1e3}) {
      const Probe start = function(0);
      const Probe found = detail::wolfe_search(function, start, first, 50).value_or(start);
      EXPECT_LE(found.value, start.value + 1e-4 * found.length * start.slope) << first;
      EXPECT_LE(std::abs(found.slope), -0.9 * start.slope) << first;
    }
  }
}

TEST(LineSearch, GivesUpWhereNothingIsLower) {
  const auto level = [](double a) { return Probe{a, 1, -1}; };
  EXPECT_FALSE(detail::wolfe_search(level, level(0), 1, 50));
}

/// Rosenbrock's function in a chain, times `scale`. Its minimum is at all ones.
class Valley final : public detail::Objective {
 public:
  explicit Valley(double scale = 1) : scale_(scale) {}

  Trial at(const Tensor& p) override {
    const Tensor head = p.slice(0, 0, -1);
    const Tensor bend = p.slice(0, 1) - head * head;
    const Tensor loss = scale_ * (100 * bend * bend + (1 - head) * (1 - head)).sum();
    const Tensor gradient = zeros_like(p);
    gradient.slice(0, 0, -1) += -400 * bend * head - 2 * (1 - head);
    gradient.slice(0, 1) += 200 * bend;
    return {p, loss.view(1), scale_ * gradient, loss.item<double>()};
  }
  double agreed(double number) override { return number; }
  void agree(const Tensor& /*values*/) override {}

 private:
  double scale_;
};

std::vector<Trial> path_of(const Optimizer& optimizer, Valley valley, int steps) {
  std::vector path{valley.at(at::eye(6, at::kDouble)[1] * 0.5)};
  const auto method = detail::method_of(optimizer, path[0].parameters);
  for (int i = 0; i < steps; ++i) {
    const auto next = dynamic_cast<detail::Search&>(*method).step(valley, path.back());
    if (!std::holds_alternative<Trial>(next)) break;
    path.push_back(std::get<Trial>(next));
  }
  return path;
}

double sine_between(const Tensor& a, const Tensor& b) {
  return (a / a.norm() - b / b.norm()).norm().item<double>();
}

TEST(Lbfgs, StepsAlongTheDenseUpdateOfItsLastPairs) {
  constexpr int memory = 3;
  const std::vector<Trial> path = path_of(LBFGS{.memory = memory}, Valley(), 12);
  ASSERT_EQ(path.size(), 13);
  const auto s = [&](int i) { return path[i + 1].parameters - path[i].parameters; };
  const auto y = [&](int i) { return path[i + 1].gradient - path[i].gradient; };
  const Tensor identity = at::eye(6, at::kDouble);
  for (int k = 1; k < 12; ++k) {
    Tensor inverse = identity * s(k - 1).dot(y(k - 1)) / y(k - 1).dot(y(k - 1));
    for (int i = std::max(0, k - memory); i < k; ++i) {
      const Tensor left = identity - at::outer(s(i), y(i)) / s(i).dot(y(i));
      inverse = left.mm(inverse).mm(left.t()) + at::outer(s(i), s(i)) / s(i).dot(y(i));
    }
    EXPECT_LT(sine_between(s(k), -inverse.mv(path[k].gradient)), 1e-9) << k;
  }
}

TEST(Lbfgs, FindsTheMinimumOfALossOfAnySize) {
  for (const double scale : {1e-20, 1.0, 1e12}) {
    const Tensor end = path_of(LBFGS(), Valley(scale), 300).back().parameters;
    EXPECT_LT((end - 1).abs().max().item<double>(), 1e-9) << scale;
  }
}

Model with(const Optimizer& optimizer) {
  Model model(alone(), problem_with(), small_net(), quiet_double);
  model.compile(optimizer);
  return model;
}

TEST(Stopping, SaysWhy) {
  EXPECT_EQ(with(LBFGS()).train({.iterations = 3}).stop, Stop::iterations);
  EXPECT_EQ(with(LBFGS{.gtol = 1}).train({.iterations = 999}).stop, Stop::small_gradient);
  EXPECT_EQ(with(LBFGS{.ftol = 0.1}).train({.iterations = 999}).stop, Stop::small_decrease);
  EXPECT_EQ(with(Adam()).train({.iterations = 999, .time_limit = 1e-9}).stop, Stop::time_limit);
  const auto stop = [](Step& step) { step.stop(); };
  EXPECT_EQ(with(LBFGS()).train({.iterations = 9, .callbacks = {stop}}).stop, Stop::callback);
  const TrainResult spent = with(LBFGS()).train({.iterations = 99, .max_evaluations = 20});
  EXPECT_EQ(spent.stop, Stop::evaluations);
  EXPECT_LT(spent.iterations, 20);
  EXPECT_GE(spent.evaluations, 20);
}

TEST(Stopping, ComesAtTheEndOfThePrecision) {
  const PDE fit(square(), [](const Tensor& x, const Tensor& u) { return u - bump(x); }, {},
                {.num_domain = 50});
  Model model(alone(), fit, FNN({2, 1}, "tanh"), quiet);
  model.compile(LBFGS());
  const TrainResult result = model.train({.iterations = 999});
  EXPECT_EQ(result.stop, Stop::no_progress);
  EXPECT_EQ(result.final_loss, result.best_loss);
  EXPECT_EQ(model.step(), result.iterations);
}

TEST(Lbfgs, RefusesBadOptions) {
  EXPECT_REFUSED(with(LBFGS{.memory = 0}), "L-BFGS's memory is 0");
  EXPECT_REFUSED(with(LBFGS{.gtol = std::nan("")}), "L-BFGS's gtol is nan");
  EXPECT_REFUSED(with(LBFGS{.max_line_search = 0}), "max_line_search is 0");
}

using Resuming = InFolder;

TEST_F(Resuming, IsTheUnbrokenRunForEveryOptimiser) {
  const TrainOptions seven{.iterations = 7, .callbacks = {Resampler{5}}};
  for (const Optimizer& optimizer : std::vector<Optimizer>{Adam(), LBFGS{.memory = 4}}) {
    Model unbroken = with(optimizer);
    unbroken.train(seven);
    unbroken.save_checkpoint(folder / "seven.h5");
    unbroken.train(seven);
    Model resumed = with(optimizer);
    resumed.resume(folder / "seven.h5");
    resumed.train(seven);
    EXPECT_EQ(resumed.step(), 14);
    EXPECT_TRUE(weights(resumed).equal(weights(unbroken))) << optimizer.choice().index();
  }
}

}  // namespace
}  // namespace pinn::test
