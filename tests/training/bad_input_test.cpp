// Bad input that must be refused before the first step.
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

PDE with_conditions(const std::vector<Condition>& conditions) {
  return {square(), poisson, conditions, few_points()};
}

void compile_with(const FNN& fnn) { Model(alone(), problem_with(), fnn, quiet).compile({}); }

TEST(BadInput, AResidualOfTheWrongShape) {
  const auto broadcast = [](const Tensor& x, const Tensor& u) { return u - x.select(1, 0); };
  EXPECT_REFUSED(compiled(problem_with(broadcast)), "residual of \"pde\" has shape (57, 57)");
  EXPECT_REFUSED(compiled(problem_with(broadcast, {.num_domain = 1'000'000})),
                 "(N) was probably combined");
  EXPECT_REFUSED(compiled(problem_with([](auto& x, auto& u) { return u * x; })),
                 "must have shape (57, 1)");
  EXPECT_REFUSED(compiled(problem_with([](auto&, auto& u) { return u.sum(); })), "has shape ()");
  EXPECT_REFUSED(compiled(problem_with([](auto&, auto&) { return Tensor(); })), "must be a tensor");
  EXPECT_REFUSED(compiled(problem_with([](auto&, auto&) { return std::vector<Tensor>(); })),
                 "empty list");
}

TEST(BadInput, ABoundaryValueOfTheWrongShape) {
  const DirichletBC both_columns(square(), [](const Tensor& x) { return x; }, {.name = "lid"});
  EXPECT_REFUSED(compiled(with_conditions({both_columns})),
                 "value of the condition \"lid\" has shape (16, 2)");
  EXPECT_REFUSED(compiled(with_conditions({DirichletBC(square(), 0, {.component = 1})})),
                 "component 1");
}

TEST(BadInput, AVectorIsTakenAsAColumn) {
  const auto losses_with = [](const Field& value) {
    return compiled(with_conditions({DirichletBC(square(), value)})).evaluate().train_losses;
  };
  EXPECT_EQ(losses_with([](const Tensor& x) { return x.select(1, 0); }),
            losses_with([](const Tensor& x) { return column(x, 0); }));
}

TEST(BadInput, ASqueezedResidualStaysOnTaylor) {
  EXPECT_EQ(compiled(problem_with([](auto&, auto& u) { return u.squeeze(); })).engine(), "taylor");
}

TEST(BadInput, AConditionThatMatchesNoPoint) {
  const DirichletBC nowhere(square(), 0.0, {.where = [](const Point& x) { return x[0] == 2; }});
  EXPECT_REFUSED(compiled(with_conditions({DirichletBC(square(), 0.0), nowhere})),
                 "\"dirichlet[1]\" matches none of the 16 boundary points");
  EXPECT_REFUSED(compiled(problem_with(poisson, {.num_domain = 9})), "raise num_boundary");
  EXPECT_REFUSED(with_conditions({DirichletBC(Interval(0, 1), 0.0)}), "dimension 1");
}

TEST(BadInput, LossWeightsThatDoNotFit) {
  EXPECT_REFUSED(compiled(problem_with(), {.loss_weights = {1}}), "each term of: pde, dirichlet");
  EXPECT_REFUSED(compiled(problem_with(), {.loss_weights = {1, 2, 3}}), "is [1, 2, 3]");
  EXPECT_REFUSED(compiled(problem_with(), {.loss_weights = {1, -1}}), "not negative");
}

TEST(BadInput, ANetworkThatDoesNotFit) {
  EXPECT_REFUSED(compile_with(FNN({3, 4, 1}, "tanh")),
                 "takes 3 inputs, but the geometry has dimension 2");
  EXPECT_REFUSED(compile_with(small_net({.input = bump})), "its input transform gives 1");
  EXPECT_REFUSED(
      compile_with(small_net({.output = [](auto& x, auto& y) { return y * x.select(1, 0); }})),
      "output transform's result has shape (57, 57)");
  EXPECT_REFUSED(compile_with(FNN({2, 4, 2}, "tanh")), "the PDE's solution has shape (25, 1)");
}

TEST(BadInput, OptionsOutOfRange) {
  EXPECT_REFUSED(problem_with(poisson, {.num_domain = -5}), "num_domain is -5");
  EXPECT_REFUSED(problem_with(poisson, {}), "no points");
  EXPECT_REFUSED(compiled(problem_with(), {.metrics = {"l3"}}), "unknown metric \"l3\"");
  EXPECT_REFUSED(compiled(problem_with(poisson, {4, 4}), {.metrics = {"l2 relative error"}}),
                 "true solution");
  EXPECT_REFUSED(compiled().compile({.lr = -1}), "lr is -1");
  EXPECT_REFUSED(compiled().train({.iterations = -1}), "iterations");
  EXPECT_REFUSED(compiled().train({.display_every = 0}), "display_every");
  EXPECT_REFUSED(Model(alone(), problem_with(), small_net()).train({}), "call compile first");
  EXPECT_REFUSED(Runtime({.threads = -1}), "-1 threads");
}

}  // namespace
}  // namespace pinn::test
