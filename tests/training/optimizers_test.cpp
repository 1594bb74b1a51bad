#include <cmath>

#include <ATen/ops/arange.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/outer.h>
#include <ATen/ops/tensor.h>

#include <pinn/optim/detail/line_search.hpp>
#include <pinn/optim/detail/symmetric.hpp>

#include "support/errors.hpp"
#include "support/folder.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

using detail::Probe;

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

/// Rosenbrock's function in a chain of six variables, times `scale`. Its minimum is at all ones.
std::vector<Tensor> path_down_valley(const Optimizer& optimizer, double scale, int steps) {
  std::vector<Variable> p;
  p.reserve(6);
  for (int i = 0; i < 6; ++i) p.emplace_back(std::to_string(i), i == 1 ? 0.5 : 0);
  const auto links = [&](const Tensor&, const Tensor& u) {
    std::vector<Tensor> all;
    for (int i = 0; i < 5; ++i) {
      all.insert(all.end(), {0 * u + 10 * (p[i + 1]() - p[i]() * p[i]()), 0 * u + 1 - p[i]()});
    }
    return all;
  };
  Model model(alone(), PDE(square(), links, {}, {.num_domain = 1}), FNN({2, 1}, "tanh"),
              quiet_double);
  model.compile(optimizer, {.loss_weights = std::vector(10, scale), .variables = p});
  std::vector<Tensor> path;
  for (const Evaluation& row :
       model.train({.iterations = steps, .display_every = 1}).history.evaluations) {
    path.push_back(at::tensor(row.variables, at::kDouble));
  }
  return path;
}

Tensor slope_of_valley(const Tensor& p) {
  const Tensor head = p.slice(0, 0, -1);
  const Tensor bend = p.slice(0, 1) - head * head;
  const Tensor gradient = zeros_like(p);
  gradient.slice(0, 0, -1) += -400 * bend * head - 2 * (1 - head);
  gradient.slice(0, 1) += 200 * bend;
  return gradient;
}

double sine_between(const Tensor& a, const Tensor& b) {
  return (a / a.norm() - b / b.norm()).norm().item<double>();
}

TEST(Lbfgs, StepsAlongTheDenseUpdateOfItsLastPairs) {
  constexpr int memory = 3;
  const std::vector<Tensor> path = path_down_valley(LBFGS{.memory = memory}, 1, 12);
  ASSERT_EQ(path.size(), 13);
  const auto s = [&](int i) { return path[i + 1] - path[i]; };
  const auto y = [&](int i) { return slope_of_valley(path[i + 1]) - slope_of_valley(path[i]); };
  const Tensor identity = at::eye(6, at::kDouble);
  for (int k = 1; k < 12; ++k) {
    Tensor inverse = identity * s(k - 1).dot(y(k - 1)) / y(k - 1).dot(y(k - 1));
    for (int i = std::max(0, k - memory); i < k; ++i) {
      const Tensor left = identity - at::outer(s(i), y(i)) / s(i).dot(y(i));
      inverse = left.mm(inverse).mm(left.t()) + at::outer(s(i), s(i)) / s(i).dot(y(i));
    }
    EXPECT_LT(sine_between(s(k), -inverse.mv(slope_of_valley(path[k]))), 1e-9) << k;
  }
}

TEST(Searches, FindTheMinimumOfALossOfAnySize) {
  for (const Optimizer& optimizer : std::vector<Optimizer>{LBFGS(), SSBroyden(), GaussNewton()}) {
    for (const double scale : {1e-20, 1.0, 1e12}) {
      const Tensor end = path_down_valley(optimizer, scale, 300).back();
      EXPECT_LT((end - 1).abs().max().item<double>(), 1e-9)
          << optimizer.choice().index() << ' ' << scale;
    }
  }
}

TEST(Symmetric, SolvesAsADenseInverseDoesWithEveryKernel) {
  for (const detail::Kernel* kernel : detail::available_kernels()) {
    for (const std::int64_t size : {1, 24, 97, 333}) {
      detail::Symmetric matrix(size, at::kCPU, *kernel);
      const Tensor rows =
          at::arange(50 * matrix.stride(), at::kDouble).square().sin().view({50, -1});
      rows.slice(1, size).zero_();
      matrix.add_gram(rows.slice(0, 0, 7));
      matrix.add_gram(rows.slice(0, 7));
      const Tensor used = rows.slice(1, 0, size);
      ASSERT_TRUE(matrix.factor(0.5));
      const Tensor found = matrix.solve(used[0]);
      EXPECT_LT(relative_distance(used.t().mv(used.mv(found)) + 0.5 * found, used[0]), 1e-11)
          << kernel->name << ' ' << size;
      EXPECT_FALSE(matrix.factor(-1e3));
    }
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

TEST(Optimisers, RefuseBadOptions) {
  EXPECT_REFUSED(with(GaussNewton{.damping = 0}), "Gauss-Newton's damping is 0");
  EXPECT_REFUSED(with(SOAP{.beta2 = 1}), "SOAP's beta2 is 1");
  EXPECT_REFUSED(
      Model(alone(), problem_with(), FNN({2, 150, 150, 1}, "sin"), quiet).compile(SSBroyden()),
      "at most 20,000 parameters");
  EXPECT_REFUSED(with(LBFGS{.memory = 0}), "L-BFGS's memory is 0");
  EXPECT_REFUSED(with(LBFGS{.gtol = std::nan("")}), "L-BFGS's gtol is nan");
  EXPECT_REFUSED(with(LBFGS{.max_line_search = 0}), "max_line_search is 0");
}

using Resuming = InFolder;

TEST_F(Resuming, IsTheUnbrokenRunForEveryOptimiser) {
  const TrainOptions seven{.iterations = 7, .callbacks = {Resampler{5}}};
  for (const Optimizer& optimizer :
       std::vector<Optimizer>{Adam(), LBFGS{.memory = 4}, GaussNewton(), SSBroyden(), SOAP()}) {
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
