#include <sstream>

#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include <pinn/nn/detail/chosen_network.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/solve/growth.hpp>
#include <pinn/training/detail/solve/network_frame.hpp>
#include <pinn/training/detail/trainer.hpp>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

Tensor written_out(const detail::Rows& rows, std::int64_t columns) {
  Tensor matrix = at::zeros({rows.count, columns}, at::kDouble);
  rows.write(matrix);
  return matrix;
}

TEST(Preconditioner, ActsOnFactorsAsItsMatrixDoesOnTheJacobian) {
  const Rectangle plate({3, -7}, {3.5, 1});
  const Variable c("c", 2);
  const auto residual = [&](const Tensor& x, const Tensor& u) {
    return c() * laplacian(u, x) + column(u, 1) * jacobian(u, x, 1, 0);
  };
  const PDE problem(plate, residual, {PeriodicBC(plate, {.axis = 1, .derivative = 1})},
                    {.num_domain = 7, .num_boundary = 40});
  for (const FNN& net : {FNN({2, 5, 4, 2}, "tanh"), FNN({2, 2}, "tanh"),
                         FNN({2, 4, 4, 2}, "tanh", {.wiring = Wiring::modified}),
                         FNN({2, 4, 2}, "sin", {.factorization = Factorization()}),
                         FNN(PFNN({2, {3, 4}, {3, 2}, 2}, "tanh"))}) {
    Model model(alone(), problem, net, quiet_double);
    model.compile(Adam(), {.variables = {c}});
    model.trainer().each([&](detail::Worker& worker) {
      const Tensor& parameters = worker.replica().parameters;
      const detail::Preconditioner change =
          detail::NetworkFrame(worker.replica(), model.points().training())
              .preconditioner(Eigen::Array2d(1e-3, 40), Eigen::ArrayXd::Constant(1, 5));
      std::vector<Tensor> columns = at::eye(parameters.numel(), at::kDouble).unbind();
      for (Tensor& unit : columns) unit = change.times(unit);
      const Tensor matrix = at::stack(columns, 1);
      EXPECT_LT(relative_distance(change.solve(matrix.mv(parameters)), parameters), 1e-12);
      for (const detail::Rows& rows : worker.loss().jacobian(parameters)) {
        const Tensor plain = written_out(rows, parameters.numel());
        const Tensor expected = plain.mm(matrix);
        EXPECT_LE((change.pulled_back(plain) - expected).norm().item<double>(),
                  1e-12 * expected.norm().item<double>());
        EXPECT_LE((written_out(change.pulled_back(rows), parameters.numel()) - expected)
                      .norm()
                      .item<double>(),
                  1e-12 * expected.norm().item<double>());
      }
    });
  }
}

TEST(ChosenNetwork, IsTheSameFunctionOnceItIsWidened) {
  const FNN narrow = detail::first_network(square(), 3);
  const FNN wide = detail::with_width(narrow, 23);
  const Tensor before = detail::initial_parameters(narrow, 1, at::kDouble) + 0.1;
  const Tensor after =
      detail::widened(narrow, before, wide, detail::initial_parameters(wide, 2, at::kDouble));
  const Points x = square().sample(Region::interior, {20});
  EXPECT_LT(
      relative_distance(Network(wide, after, 2).predict(x), Network(narrow, before, 2).predict(x)),
      1e-14);
}

/// A wire of 2 mm carries a current, and its ends are at 300 K.
PDE hot_wire() {
  const Interval wire(0, 2e-3);
  const auto heat = [](const Tensor& x, const Tensor& u) { return 400 * laplacian(u, x) + 8e9; };
  return {wire, heat, {DirichletBC(wire, 300.0, {.name = "ends"})}};
}

TEST(Solve, NeedsOnlyThePhysicsAndReportsOnTheWeightsThatItKeeps) {
  std::ostringstream log;
  Model model(alone(), hot_wire(), 1, {.log = &log});
  EXPECT_FALSE(model.report());
  const SolveResult result = solve(model, {.time_limit = 300, .error = 1e-6});
  EXPECT_EQ(result.stop, Stop::error);
  EXPECT_TRUE(result.report.converged);
  EXPECT_NEAR(model.predict(Points{{1e-3}}).item<double>(), 310, 1e-5);
  EXPECT_EQ(result.report.terms.at(1).name, "ends");
  EXPECT_TRUE(log.str().ends_with(result.report.text()));
  EXPECT_EQ(model.report().value_or(Report()).error, result.report.error);
  model.assign(weights(model) * 1.001);
  EXPECT_FALSE(model.report());
}

TEST(Solve, LeavesTrainToWorkInTheUsersUnits) {
  Model model = compiled(problem_with(), {}, quiet_double);
  solve(model, {.stages = {{Adam(), 20}}});
  Model fresh = compiled(problem_with(), {}, quiet_double);
  fresh.assign(weights(model));
  fresh.set_optimizer(Adam());
  for (Model* one : {&model, &fresh}) one->train({.iterations = 5});
  EXPECT_TRUE(weights(model).equal(weights(fresh)));
}

TEST(Solve, ChoosesCountsOnlyIfNoneIsGiven) {
  EXPECT_GT(hot_wire().options().num_domain, 0);
  const PDE given = problem_with(poisson, {.num_boundary = 8, .choose_counts = true});
  EXPECT_EQ(given.options().num_domain, 0);
  EXPECT_REFUSED(problem_with(poisson, {.num_domain = 0}), "no points");
}

TEST(Solve, HoldsOutMorePointsOnceTheCountsHaveGrown) {
  const PDE problem = problem_with(poisson, {.choose_counts = true});
  Model asked_before = compiled(problem, {}, quiet_double);
  Model asked_once = compiled(problem, {}, quiet_double);
  const double on_few = asked_before.held_out_loss();
  for (Model* model : {&asked_before, &asked_once}) ASSERT_TRUE(detail::add_points(*model, 2));
  EXPECT_NE(asked_once.held_out_loss(), on_few);
  EXPECT_EQ(asked_before.held_out_loss(), asked_once.held_out_loss());
}

}  // namespace
}  // namespace pinn::test
