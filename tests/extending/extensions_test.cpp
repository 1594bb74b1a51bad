// The field and the linear map of docs/extending.md, against closed forms, autograd and one rank.
#include <cmath>

#include <ATen/ops/linspace.h>

#include "distributed/job.hpp"
#include "extending/enriched_field.hpp"
#include "extending/weak_form.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

constexpr double layer_width = 0.01;

Interval rod() { return {0, 1}; }

Tensor with_layer(const Tensor& x) { return sin(x) + exp(-x / layer_width); }

Tensor source_of_layer(const Tensor& x) { return cos(x) - layer_width * sin(x); }

/// ε u″ + u′ = f.
PDE strong_problem() {
  const auto residual = [](const Tensor& x, const Tensor& u) {
    return layer_width * laplacian(u, x) + jacobian(u, x) - source_of_layer(x);
  };
  return {rod(), residual, {DirichletBC(rod(), with_layer)}, {.num_domain = 99, .num_boundary = 2}};
}

/// The same equation, in its weak form alone.
PDE weak_problem(int cells) {
  const auto parts = [](const Tensor& x, const Tensor& u) -> Residuals {
    return {jacobian(u, x) - source_of_layer(x), -layer_width * jacobian(u, x)};
  };
  const auto nothing = [](const Tensor& x, const Tensor&) { return 0 * x; };
  return {rod(),
          nothing,
          {weak_form(cells, parts), DirichletBC(rod(), with_layer)},
          {.num_boundary = 2, .shard_conditions = true}};
}

FNN layered_net() { return enriched(FNN({1, 6, 1}, "tanh"), layer_width); }

Model trained_on(const Runtime& runtime, const PDE& problem, const FNN& net,
                 const Optimizer& optimizer, std::int64_t steps, Engine engine = Engine::taylor) {
  Model model(runtime, problem, net, quiet_double);
  model.compile(optimizer, {.engine = engine});
  model.train({.iterations = steps});
  return model;
}

double layer_error(const Model& model) {
  const Tensor x = at::linspace(0, 1, 1001, at::kDouble).unsqueeze(1);
  return relative_distance(model.predict(x), with_layer(x));
}

class JobExtensions : public testing::Test {
 protected:
  Runtime job = world();
};

/// The longer runs need not be repeated in every kind of job.
class ExtensionsOnTwoRanks : public JobExtensions {
 protected:
  void SetUp() override {
    if (job.ranks() != 2) GTEST_SKIP();
  }
};

TEST_F(JobExtensions, TakeTheStepsOfAutogradOnOneRank) {
  const std::vector<std::pair<PDE, FNN>> cases{{strong_problem(), layered_net()},
                                               {weak_problem(5), FNN({1, 6, 1}, "tanh")},
                                               {weak_problem(5), layered_net()},
                                               {weak_problem(20), layered_net()}};
  const GaussNewton fixed{.damping = 1e-3, .adaptive = false, .corrections = 0};
  for (const auto& [problem, net] : cases) {
    for (const Optimizer& optimizer : {Optimizer(Adam{.lr = 1e-2}), Optimizer(fixed)}) {
      const Tensor expected =
          weights(trained_on(alone(), problem, net, optimizer, 4, Engine::autograd));
      EXPECT_LT(relative_distance(weights(trained_on(job, problem, net, optimizer, 4)), expected),
                1e-9);
    }
  }
}

TEST_F(ExtensionsOnTwoRanks, ReachTheClosedForm) {
  EXPECT_LT(layer_error(trained_on(job, strong_problem(), layered_net(), GaussNewton(), 25)), 1e-5);
  EXPECT_LT(layer_error(trained_on(job, weak_problem(50), layered_net(), GaussNewton(), 25)), 1e-4);
}

TEST_F(ExtensionsOnTwoRanks, GainByEveryOptimizer) {
  const auto loss_after = [&](const Optimizer& optimizer, std::int64_t steps) {
    return trained_on(job, weak_problem(5), layered_net(), optimizer, steps)
        .evaluate()
        .train_loss();
  };
  const double first = loss_after(Adam(), 0);
  for (const Optimizer& optimizer :
       std::vector<Optimizer>{Adam{.lr = 1e-2}, SOAP{.lr = 1e-2}, LBFGS(), SSBroyden()}) {
    EXPECT_LT(loss_after(optimizer, 200), first / 10);
  }
}

TEST_F(ExtensionsOnTwoRanks, AreSolvedSavedAndRestored) {
  Model model(job, strong_problem(), layered_net(), quiet_double);
  EXPECT_TRUE(solve(model, {.time_limit = 600, .error = 1e-4}).report.converged);
  EXPECT_LT(layer_error(model), 1e-3);
  const SharedFolder folder(job);
  if (job.rank() == 0) std::filesystem::create_directories(folder / "");
  model.save(folder / "model.h5");
  Model restored(job, strong_problem(), layered_net(), quiet_double);
  restored.restore(folder / "model.h5");
  EXPECT_TRUE(weights(restored).equal(weights(model)));
  Model other(job, strong_problem(), enriched(FNN({1, 6, 1}, "tanh"), 0.5), quiet_double);
  EXPECT_REFUSED(other.restore(folder / "model.h5"), "with a layer of width 0.01");
}

}  // namespace
}  // namespace pinn::test
