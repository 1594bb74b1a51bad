// What tensor code the taylor engine can record, and what happens to the rest.
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <ATen/TensorIndexing.h>
#include <ATen/ops/einsum.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>

#include "derivatives/engines.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

using Function = Tensor (*)(const Tensor&);

#define CODE(expression) {#expression, [](const Tensor& v) -> Tensor { return expression; }}

/// Expects the engines to agree on the second derivatives of each function, which takes three
/// columns `v` with values in (-1, 1).
void expect_recorded(const std::vector<std::pair<const char*, Function>>& functions) {
  for (const auto& entry : functions) {
    SCOPED_TRACE(entry.first);
    const Function function = entry.second;
    const auto residual = [function](const Tensor& x, const Tensor& u) {
      const Tensor values =
          function(at::cat({tanh(u), x}, 1)).reshape({x.size(0), -1}).to(at::kDouble);
      Tensor mixed = u;
      for (int i = 0; i < values.size(1); ++i) mixed = mixed + (i + 1) * column(values, i);
      return mixed + laplacian(mixed, x);
    };
    const Tensor points = 0.9 * random_tensor({21, 2}, 5);
    points[3][0] = 0;  // on the kinks
    points[4] = 0.25;
    try {
      expect_engines_agree({small_net(), residual, points});
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

Tensor constants(at::IntArrayRef sizes) { return random_tensor(sizes, 9); }

TEST(Recording, CoversElementaryFunctions) {
  expect_recorded({CODE(v.sin()),        CODE(v.cos()),
                   CODE(v.tan()),        CODE(v.asin()),
                   CODE(v.acos()),       CODE(v.atan()),
                   CODE(v.sinh()),       CODE(v.cosh()),
                   CODE(v.tanh()),       CODE(v.sigmoid()),
                   CODE(v.exp()),        CODE(v.expm1()),
                   CODE((v + 2).log()),  CODE(v.log1p()),
                   CODE((v + 2).log2()), CODE((v + 2).log10()),
                   CODE((v + 2).sqrt()), CODE((v + 2).rsqrt()),
                   CODE(v.erf()),        CODE(v.atan2(v.flip({1}) - 2)),
                   CODE(v.hypot(v + 2)), CODE(at::silu(v)),
                   CODE(at::gelu(v)),    CODE(at::softplus(v, 3, 1))});
}

TEST(Recording, TakesTheAngleOfTheOriginAsLibTorchDoes) {
  const Tensor points =
      at::tensor({0.0, 0.0, 0.0, -0.0, 0.0, -1.0, 1.0, 0.0, -1.0, 0.0}, at::kDouble);
  const auto residual = [](auto& x, auto& u) { return u + column(x, 0).atan2(column(x, 1)); };
  expect_engines_agree({small_net(), residual, points.view({5, 2})});
}

TEST(Recording, CoversArithmetic) {
  expect_recorded({CODE(v.add(v * v, 3)), CODE(v.sub(v * v, 3)), CODE(1 - v), CODE(-v),
                   CODE(2 / (v + 2)), CODE(v.square()), CODE(v.pow(5)), CODE(v.pow(0)),
                   CODE((v + 2).pow(-3)), CODE((v + 2).pow(1.7)), CODE(v.abs().pow(2.5)),
                   CODE((v + 2).pow(v + 3)), CODE(v.addcmul(v, v + 1, 2)), CODE(v.lerp(v * v, 0.3)),
                   CODE(v * constants({3})), CODE(v * constants({})), CODE(v.true_divide(4))});
}

TEST(Recording, CoversKinksAndJumps) {
  expect_recorded({CODE(v.abs()),
                   CODE(v.sign()),
                   CODE(v.sgn()),
                   CODE(v.relu()),
                   CODE(v.floor()),
                   CODE(v.ceil()),
                   CODE(v.remainder(0.4)),
                   CODE(v.clamp(0, 0.25)),
                   CODE(v.clamp({}, 0)),
                   CODE(v.clamp_min(0)),
                   CODE(v.clamp_max(0)),
                   CODE(column(v, 1).maximum(column(v, 2))),
                   CODE(column(v, 1).minimum(column(v, 2))),
                   CODE(at::where(v > 0, v * v, v)),
                   CODE(at::where(v < 0, 1, 10) * v),
                   CODE(v.masked_fill(v >= 0, 2)),
                   CODE((v <= 0) * v),
                   CODE((v == 0) + 2 * (v != 0.25)),
                   CODE((v > 0) + (v > -0.5)),
                   CODE((v > 0) & (v < 0.5)),
                   CODE(~(v > 0) | (v > 0.5)),
                   CODE(v.to(at::kBool))});
}

TEST(Recording, CoversViewsAndRearrangements) {
  expect_recorded({CODE(v.select(1, 2)), CODE(v.t()[1]), CODE(v.narrow(1, 1, 2)),
                   CODE(v.split(1, 1)[1]), CODE(v.unbind(1)[2]), CODE(v.t().contiguous().t()),
                   CODE(v.unsqueeze(2) * v.unsqueeze(1)), CODE(at::stack({v, v * v}, 2)),
                   CODE(v.roll({1}, {1})), CODE(v.repeat({1, 2})),
                   CODE(v.index_select(1, at::tensor({2L, 0L}))), CODE(v.flatten().view({-1, 3})),
                   CODE(v.index({at::indexing::Slice(), at::tensor({2L, 0L})})),
                   CODE(at::cat({at::ones_like(v), v, v.new_zeros({v.size(0), 1})}, 1))});
}

TEST(Recording, CoversReductionsAndMatrixProducts) {
  expect_recorded({CODE(v.sum(1)), CODE(v.mean(-1, true)), CODE(v.prod(1)), CODE(v.norm(2, {1})),
                   CODE(at::linalg_vector_norm(v, 2, {1})), CODE(v.matmul(constants({3, 2}))),
                   CODE(v.matmul(constants({3}))),
                   CODE(at::linear(v, constants({2, 3}), constants({2}))),
                   CODE(at::einsum("ni,ni->n", {v, v})), CODE(v.unsqueeze(2).bmm(v.unsqueeze(1)))});
}

Tensor written_by_columns(const Tensor& v) {
  const Tensor result = v.new_empty({v.size(0), 3});
  column(result, 0).copy_(column(v, 0) * column(v, 1));
  column(result, 1).fill_(2);
  column(result, 2).zero_().add_(column(v, 2)).mul_(3);
  return result;
}

TEST(Recording, CoversWritesInPlace) {
  expect_recorded({CODE(written_by_columns(v)), CODE(v.clone().add_(1).sin_())});
}

/// Compiling must fall back with a line that has `reason`, and train as autograd does.
void expect_fallback(const Residual& residual, const std::string& reason) {
  SCOPED_TRACE(reason);
  std::ostringstream log;
  Model automatic = compiled(problem_with(residual), {}, {Precision::float64, 0, &log});
  Model reference = compiled(problem_with(residual), {.engine = Engine::autograd}, quiet_double);
  EXPECT_NE(log.str().find(reason), std::string::npos) << log.str();
  EXPECT_EQ(automatic.engine(), "mixed");
  automatic.train({.iterations = 3});
  reference.train({.iterations = 3});
  EXPECT_LT(relative_distance(weights(automatic), weights(reference)), 1e-11);
  EXPECT_REFUSED(compiled(problem_with(residual), {.engine = Engine::taylor}), reason);
}

Tensor conductivity_from_memory(const Tensor& x) {
  const Tensor result = at::zeros({x.size(0), 1}, at::kDouble);
  for (std::int64_t i = 0; i < x.size(0); ++i) {
    const double y = x.scalar_type() == at::kDouble ? x.data_ptr<double>()[2 * i + 1]
                                                    : x.data_ptr<float>()[2 * i + 1];
    result.data_ptr<double>()[i] = y > 0.7 && y < 0.72 ? 5 : 1;
  }
  return result;
}

TEST(Recording, WhatIsNotCoveredRunsOnAutogradAndSaysWhy) {
  expect_fallback([](auto&, auto& u) { return (u + 3).lgamma(); }, "uses aten::lgamma");
  expect_fallback([](auto&, auto& u) { return u.div(0.1, "floor") + u; }, "uses aten::div");
  expect_fallback([](auto&, auto& u) { return (9 * u).to(at::kLong) + u; }, "converts to Long");
  expect_fallback([](auto&, auto& u) { return u * u.detach(); }, "detaches");
  expect_fallback([](auto& x, auto& u) { return jacobian(u * column(x.detach(), 0), x, 0, 0); },
                  "detaches");
  expect_fallback([](auto&, auto& u) { return u + 0 * u.variable_data(); }, "detaches");
  expect_fallback([](auto& x, auto& u) { return jacobian(laplacian(laplacian(u, x), x), x, 0, 0); },
                  "fifth derivative");
  expect_fallback(
      [](auto& x, auto& u) {
        return column(torch::autograd::grad({u.sum()}, {x}, {}, true, true)[0], 0);
      },
      "without an autograd graph");
}

TEST(Recording, WhatEscapesTheRecorderIsCaughtByComparison) {
  expect_fallback([](auto& x, auto& u) { return u - conductivity_from_memory(x); },
                  "not computed from x");
}

TEST(Recording, WhatIsNotPointwiseRunsWhole) {
  const std::string whole = "needs all of its points at once";
  const Tensor data = random_tensor({57, 1}, 1);
  expect_fallback([](auto& x, auto& u) { return poisson(x, u) + 1e-9 * u.mean(); }, whole);
  expect_fallback([](auto&, auto& u) { return u - u.detach().mean(); }, whole);
  expect_fallback([](auto&, auto& u) { return u + 0 * u.mean(); }, whole);
  expect_fallback([](auto&, auto& u) { return u + 0 * (u + 3).lgamma().max(); }, whole);
  expect_fallback([](auto&, auto& u) { return u.cumsum(0); }, whole);
  expect_fallback([](auto& x, auto& u) { return u / x.size(0); }, whole);
  expect_fallback([&](auto&, auto& u) { return u - data; }, whole);
}

TEST(Recording, AnArrayForAllOfManyPointsRunsWhole) {
  const Tensor data = random_tensor({2016, 1}, 1);
  const PDE problem = problem_with([&](auto&, auto& u) { return 0 * u + data; }, {2000, 16, 0, 25});
  EXPECT_NEAR(compiled(problem, {}, quiet_double).evaluate().train_losses[0],
              data.square().mean().item<double>(), 1e-14);
}

TEST(Recording, RoundingInAutogradIsNoObstacle) {
  // Autograd differentiates prod by dividing by each factor, and here they come close to zero.
  const Transforms pinned{.output = [](auto& x, auto& y) { return bump(x) * y; }};
  for (const double corner : {0.0, 0.5}) {
    for (const int boundary : {0, 400}) {
      const PDE problem(Rectangle({corner, corner}, {1, 1}), poisson, {}, {100'000, boundary});
      Model model(alone(), problem, small_net(pinned), quiet);
      EXPECT_NO_THROW(model.compile({}, {.engine = Engine::taylor})) << corner << " " << boundary;
    }
  }
}

TEST(Recording, AResidualThatStopsBeingCoveredIsAnError) {
  bool exotic = false;
  Model model = compiled(problem_with([&](auto&, auto& u) { return exotic ? u.erfinv() : u; }));
  exotic = true;
  EXPECT_REFUSED(model.train({.iterations = 1}), "\"pde\" has changed since compile");
}

}  // namespace
}  // namespace pinn::test
