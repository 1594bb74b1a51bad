// All terms of a loss in one sweep, against the autograd engine, which takes them one by one.
#include <stdexcept>

#include "support/problems.hpp"

namespace pinn::test {
namespace {

/// Trains on enough points for three threads, while `change` alters what the residual captures.
Tensor weights_with_changes(Engine engine, int threads,
                            const std::function<void(std::int64_t, double&)>& change) {
  double factor = 0;
  const auto residual = [&](const Tensor& x, const Tensor& u) {
    if (factor < 0) throw std::domain_error("the factor is negative");
    return factor < 2 ? poisson(x, u) + factor * u : poisson(x, u) + jacobian(u, x, 0, 1) * u;
  };
  const PDE problem(square(), residual, {DirichletBC(square(), 0.0), NeumannBC(square(), 1.0)},
                    {.num_domain = 900, .num_boundary = 37});
  Model model = compiled(problem, {.engine = engine}, quiet_double, alone(threads));
  const auto each_step = [&](const Step& step) { change(step.number(), factor); };
  try {
    model.train({.iterations = 90, .callbacks = {each_step}});
  } catch (const std::exception& error) {
    EXPECT_NE(std::string(error.what()).find("the factor is negative"), std::string::npos);
    factor = 0;
    model.train({.iterations = 5});
  }
  return weights(model);
}

TEST(Joint, ASweepThatStartedOnAnOldPlanIsDoneAgain) {
  const auto change = [](std::int64_t step, double& factor) {
    if (step == 40 || step == 80) factor += 1;
  };
  const Tensor expected = weights_with_changes(Engine::autograd, 1, change);
  for (const int threads : {1, 3}) {
    const Tensor found = weights_with_changes(Engine::taylor, threads, change);
    EXPECT_LT(relative_distance(found, expected), 1e-10) << threads;
    EXPECT_TRUE(found.equal(weights_with_changes(Engine::taylor, threads, change))) << threads;
  }
}

TEST(Joint, AResidualThatThrowsDuringASweepLeavesNothingBehind) {
  const auto change = [](std::int64_t step, double& factor) { factor = step == 50 ? -1 : 0; };
  EXPECT_LT(relative_distance(weights_with_changes(Engine::taylor, 3, change),
                              weights_with_changes(Engine::autograd, 1, change)),
            1e-10);
}

}  // namespace
}  // namespace pinn::test
