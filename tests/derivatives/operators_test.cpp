#include <ATen/ops/tensor.h>
#include <gtest/gtest.h>

#include <pinn/pinn.hpp>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

Tensor points(std::initializer_list<double> values, int dim) {
  return at::tensor(values, at::kDouble).view({-1, dim}).requires_grad_();
}

TEST(Operators, MatchClosedForms) {
  const Tensor x = points({0.3, 0.5, 0.7, -1.0, 2.0, 0.1}, 3);
  const Tensor a = column(x, 0);
  const Tensor b = column(x, 1);
  const Tensor c = column(x, 2);
  const Tensor y = at::cat({a * a * b, sin(b) * exp(2 * c)}, 1);
  EXPECT_LT(relative_distance(jacobian(y, x), at::cat({2 * a * b, a * a, 0 * c}, 1)), 1e-15);
  EXPECT_LT(relative_distance(jacobian(y, x, 1, 2), 2 * column(y, 1)), 1e-15);
  EXPECT_LT(relative_distance(hessian(y, x, {.i = 0, .j = 1}), 2 * a), 1e-15);
  EXPECT_LT(relative_distance(laplacian(y, x, {.component = 1}), 3 * column(y, 1)), 1e-15);
  EXPECT_LT(relative_distance(laplacian(y, x, {.component = 1, .axes = {0, 1}}), -column(y, 1)),
            1e-15);
}

TEST(Operators, ALinearFunctionHasNoCurvature) {
  const Tensor x = points({1, 2}, 1);
  EXPECT_EQ(laplacian(3 * x, x).abs().max().item<double>(), 0);
}

TEST(Operators, BadArgumentsAreRefused) {
  const Tensor x = points({1, 2, 3, 4}, 2);
  EXPECT_REFUSED(jacobian(x * x, x, 2, 0), "component 2");
  EXPECT_REFUSED(hessian(x * x, x, {.i = 2}), "axis 2");
  EXPECT_REFUSED(laplacian(x * x, x, {.axes = {-1}}), "axis -1");
  EXPECT_REFUSED(jacobian(x.sum(), x), "has shape ()");
  EXPECT_REFUSED(jacobian(x * x, column(x, 0)), "not a slice or a copy");
  EXPECT_REFUSED(jacobian(x * x, x.detach()), "not a slice or a copy");
}

TEST(Operators, SeeChangesMadeInPlaceOnBothEngines) {
  const auto residual = [](const Tensor& x, const Tensor& /*u*/) -> Residuals {
    Tensor f = x * x;
    jacobian(f, x).mul_(100);
    const Tensor before = jacobian(f, x);
    f += 10 * x;
    return {before, jacobian(f, x)};
  };
  const PDE at_one(Interval(0, 2), residual, {}, {.num_domain = 1});
  for (const Engine engine : {Engine::taylor, Engine::autograd}) {
    Model model(alone(), at_one, FNN({1, 1}, "tanh"), quiet);
    model.compile({}, {.engine = engine});
    EXPECT_EQ(model.evaluate().train_losses, (std::vector<double>{2 * 2, 12 * 12}));
  }
}

}  // namespace
}  // namespace pinn::test
