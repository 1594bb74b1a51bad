#include <gtest/gtest.h>

#include <pinn/training/detail/solve/tuners.hpp>

#include "support/problems.hpp"

namespace pinn::test {
namespace {

/// Returns the estimate for a network near 1000 + `shape` × a random function, where the solution
/// is 1000 + 100 x (1 − x). The tuner expects `excess` times the spread that it would guess.
double estimate_for(double shape, double excess) {
  const Interval line(0, 1);
  const auto heat = [](const Tensor& x, const Tensor& u) { return laplacian(u, x) + 200; };
  Model model(alone(), PDE(line, heat, {DirichletBC(line, 1000.0)}), FNN({1, 10, 1}, "tanh"),
              quiet_double);
  model.compile(Adam());
  const Tensor parameters = weights(model).clone();
  parameters.slice(0, -11).mul_(shape);
  parameters[-1] = 1000;
  model.assign(parameters);

  const detail::Tuner::Setting setting{.allowance = detail::allowance_for(model.runtime(), 60)};
  detail::Scales scales = detail::Tuners(model.trainer(), setting, {}).lead().scales();
  scales.outputs.spreads *= excess;
  scales.terms *= excess;
  detail::Tuners tuners(model.trainer(), setting, scales);
  return tuners.each([](detail::Tuner& tuner) { return tuner.estimate(); }).errors[0];
}

TEST(Estimate, IsNotFooledByAGuessOfTheSpreadThatIsFarTooLarge) {
  for (const double shape : {0.0, 1e-2, 1.0}) {
    for (const double excess : {1.0, 1e2, 1e4}) {
      EXPECT_GT(estimate_for(shape, excess), 0.5) << shape << ", " << excess;
    }
  }
}

}  // namespace
}  // namespace pinn::test
