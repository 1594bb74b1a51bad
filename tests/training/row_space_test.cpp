#include <ATen/ops/arange.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_svd.h>

#include <pinn/optim/detail/normal_equations.hpp>
#include <pinn/optim/detail/row_space.hpp>

#include "derivatives/engines.hpp"

namespace pinn::test {
namespace {

/// The objective of a single replica, of which only the Jacobian is known.
class OneReplica final : public detail::Objective {
 public:
  explicit OneReplica(Tensor rows) : rows_(std::move(rows)) {}

  double agreed(double number) override { return number; }
  Tensor products(const Tensor& rows, const Tensor& vector) override { return rows.mv(vector); }
  void sum(const Tensor& /*values*/) override {}
  Tensor gather(const Tensor& by_row) override { return by_row; }
  [[nodiscard]] bool is_mine(std::int64_t /*task*/) const override { return true; }
  detail::Jacobian jacobian(const detail::Trial& /*here*/) override {
    return {{.count = rows_.size(0), .pieces = {{.left = rows_}}}};
  }

  detail::Trial at(const Tensor& /*parameters*/) override { unused(); }
  void agree(const Tensor& /*values*/) override { unused(); }
  bool any(const Tensor& /*flags*/) override { unused(); }
  Tensor expand(const Tensor& /*parameters*/) override { unused(); }
  Tensor residuals(const Tensor& /*parameters*/) override { unused(); }
  detail::Jacobian gather(const detail::Jacobian& /*own*/) override { unused(); }

 private:
  [[noreturn]] static void unused() { throw std::logic_error("this call was not expected"); }

  Tensor rows_;
};

std::optional<detail::RowSpace> space_of(const Tensor& rows, double tolerance) {
  OneReplica objective(rows);
  return detail::row_space_of(objective, rows, at::arange(rows.size(0), at::kLong), tolerance, 288);
}

/// Returns 500 rows with these 401 singular values. If `is_coherent`, each is in a row of its own.
Tensor rows_with(const Tensor& values, bool is_coherent, std::uint64_t seed) {
  const auto orthonormal = [&](std::int64_t rows) {
    return std::get<0>(at::linalg_qr(random_tensor({rows, 401}, seed++)));
  };
  const Tensor left = is_coherent ? at::eye(500, 401, at::kDouble) : orthonormal(500);
  return (left * values).mm(orthonormal(401).t());
}

Tensor falling(double per_value) { return (-per_value * at::arange(401, at::kDouble)).exp(); }

TEST(RowSpace, LeavesOutAboutTheToleranceAtMost) {
  for (std::uint64_t seed = 0; const double tolerance : {1e-2, 1e-8, 1e-14, 1e-18}) {
    for (const bool is_coherent : {false, true}) {
      const Tensor rows = rows_with(falling(0.17), is_coherent, ++seed);
      const detail::RowSpace space = space_of(rows, tolerance).value_or(detail::RowSpace());
      // Sums tell rows apart less well if each has a direction of its own, and may then not pay.
      if (is_coherent && tolerance < 1e-8 && !space.basis.defined()) continue;
      ASSERT_TRUE(space.basis.defined()) << tolerance;
      const Tensor basis = space.basis.transpose(0, 1).flatten(1);
      EXPECT_LT(relative_distance(space.coordinates, rows.mm(basis)), 1e-13);
      EXPECT_LT((rows - space.coordinates.mm(basis.t())).square().sum().item<double>(),
                3 * tolerance);
      const double fewest = std::log(tolerance) / -0.34;
      EXPECT_LT(basis.size(1), fewest + (is_coherent ? 4 : 2) * detail::RowSpace::block);

      const Tensor weights = random_tensor({basis.size(1)}, seed);
      EXPECT_LT(relative_distance(space.times(weights), basis.mv(weights)), 1e-13);
      EXPECT_LT(relative_distance(space.transposed_times(rows[0]), basis.t().mv(rows[0])), 1e-13);
    }
  }
}

TEST(RowSpace, HoldsRowsOfFewerDirectionsThanABlock) {
  const Tensor rows = rows_with(at::arange(401, at::kDouble).lt(5).to(at::kDouble), false, 1);
  const detail::RowSpace space = space_of(rows, 1e-16).value_or(detail::RowSpace());
  ASSERT_TRUE(space.basis.defined());
  EXPECT_LT(relative_distance(space.coordinates.mm(space.basis[0].t()), rows), 1e-9);
}

TEST(RowSpace, IsNotFoundForRowsOfFullRankOrOfNone) {
  const Tensor rows = rows_with(falling(0.01), false, 1);
  EXPECT_FALSE(space_of(rows, 1e-6));
  EXPECT_FALSE(space_of(rows * 0, 1e-6));
  EXPECT_FALSE(space_of(rows * std::nan(""), 1e-6));
}

TEST(RowSpace, TakesADampingThatTheWholeEquationsLoseInRounding) {
  for (std::uint64_t seed = 0; const double damping : {1e-17, 1e-19, 1e-22}) {
    for (const double per_value : {0.05, 0.07, 0.3}) {
      const Tensor rows = rows_with(falling(per_value), false, ++seed);
      const Tensor residuals = rows.mv(random_tensor({401}, seed + 50));
      const auto [left, values, _] = at::linalg_svd(rows, /*full_matrices=*/false);
      const Tensor shift = damping * values.square().mean();
      const Tensor best = left.t().mv(residuals) * shift / (values.square() + shift);

      OneReplica objective(rows);
      detail::Truncation truncation{.damping = damping, .may_pay = false};
      const auto equations =
          detail::normal_equations_at(objective, {rows[0]}, {}, 1 << 30, &truncation);
      ASSERT_TRUE(equations->damp(damping));
      const Tensor after = residuals + rows.mv(equations->solve(residuals));
      const Tensor rounding = 1e-14 * residuals.norm();
      EXPECT_LT((after.norm() / (best.norm() + rounding)).item<double>(), 3)
          << damping << ", " << per_value;
      EXPECT_FALSE(detail::normal_equations_at(objective, {rows[0]}, {}, 1 << 30)->damp(damping));
    }
  }
}

Model large_enough_to_truncate(const GaussNewton& options, int threads = 1) {
  Model model(alone(threads), problem_with(poisson, {.num_domain = 700, .num_boundary = 80}),
              FNN({2, 24, 24, 1}, "tanh"), quiet_double);
  model.compile(options);
  return model;
}

TEST(RowSpace, GivesNearlyTheStepOfTheWholeEquations) {
  const auto step_with = [](bool adaptive, int threads) {
    Model model =
        large_enough_to_truncate({.damping = 1e4, .adaptive = adaptive, .corrections = 0}, threads);
    const Tensor before = weights(model).clone();
    model.train({.iterations = 1});
    return weights(model) - before;
  };
  const Tensor found = step_with(true, 1);
  const double distance = relative_distance(found, step_with(false, 1));
  EXPECT_LT(distance, 1e-4);
  EXPECT_GT(distance, 1e-13) << "the step was not truncated";
  EXPECT_LT(relative_distance(step_with(true, 3), found), 1e-10);
}

TEST(RowSpace, TrainsAsFarAsTheWholeEquations) {
  const auto loss_with = [](std::int64_t memory_limit) {
    Model model = large_enough_to_truncate({.memory_limit = memory_limit});
    return model.train({.iterations = 40}).final_loss;
  };
  // The smaller limit has room for the two squares of 697 parameters, but not for the rows.
  EXPECT_LT(loss_with(1 << 30), 10 * loss_with(8'000'000));
}

}  // namespace
}  // namespace pinn::test
