#include <numeric>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include <pinn/problem/detail/batch_body.hpp>

#include "support/errors.hpp"
#include "support/problems.hpp"

namespace pinn::test {
namespace {

std::vector<int> visits(const detail::Batches& batches, std::int64_t first, std::int64_t steps) {
  std::vector<int> counts(batches.total);
  for (std::int64_t step = first; step < first + steps; ++step) {
    for (std::int64_t s = 0; s < batches.size; ++s) ++counts.at(batches.pick(s, step));
  }
  return counts;
}

TEST(Batches, AnEpochVisitsEveryPointOnceIfTheyDivideIt) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const std::int64_t size = 1 + random() % 30;
    const std::int64_t epoch = 1 + random() % 9;
    const detail::Batches batches{size * epoch, size, detail::RandomKey(trial)};
    EXPECT_EQ(visits(batches, trial * epoch, epoch), std::vector(size * epoch, 1));
  }
}

TEST(Batches, FavourNoPointIfTheyDoNot) {
  for (const std::int64_t size : {7, 20, 29}) {
    const double expected = 6000.0 * static_cast<double>(size) / 30;
    for (const int count : visits({30, size, detail::RandomKey(1)}, 0, 6000)) {
      EXPECT_NEAR(count, expected, 4 * std::sqrt(expected));
    }
  }
}

TEST(Batches, TheirLossesAverageToTheWholeLossAndDiffer) {
  PDEOptions options = few_points();
  options.batch_size = 19;  // a third of the 57 points
  Model model = compiled({square(), poisson, {observed_bump(36, 12)}, options}, {}, quiet_double);
  model.compile({.lr = 0});
  std::array<std::set<double>, 2> seen;
  const auto watch = [&](const Step& step) {
    for (const int term : {0, 1}) seen[term].insert(step.losses()[term]);
  };
  const TrainResult result = model.train({.iterations = 6, .callbacks = {watch}});
  for (const int term : {0, 1}) {
    const double whole = result.history.evaluations[0].train_losses[term];
    ASSERT_EQ(seen[term].size(), 6);
    EXPECT_NEAR(std::accumulate(seen[term].begin(), seen[term].end(), 0.0) / 6, whole,
                1e-13 * whole);
  }
}

TEST(Data, ItsLossIsTheMeanSquareErrorOfItsComponentOnBothEngines) {
  const Points x{{0.1, 0.2}, {0.7, 0.3}, {5, 5}};
  const PointSetBC data(x, Points{{1}, {-2}, {3}}, {.component = 1});
  const PDE problem(square(), [](auto&, auto& u) { return column(u, 0); }, {data}, {4});
  for (const Engine engine : {Engine::taylor, Engine::autograd}) {
    Model model(alone(), problem, FNN({2, 5, 2}, "tanh"), quiet_double);
    model.compile({}, {.engine = engine});
    const Tensor u = model.predict(x).select(1, 1);
    const Tensor squares = (u[0] - 1).square() + (u[1] + 2).square() + (u[2] - 3).square();
    EXPECT_NEAR(model.evaluate().train_losses[1], squares.item<double>() / 3, 1e-13);
  }
}

TEST(Data, InBatchesTeachesTheSolution) {
  const PDE problem(
      square(), [](auto&, auto& u) { return u; }, {observed_bump(400, 40)}, few_points());
  Model model = compiled(problem, {.loss_weights = {0, 1}, .metrics = {"l2 relative error"}});
  model.train({.iterations = 5000});
  model.restore_best();
  EXPECT_LT(model.evaluate().metrics[0], 5e-2);
}

TEST(Data, BadInputIsRefused) {
  const Points x{{0, 0}, {1, 1}};
  EXPECT_REFUSED(PointSetBC(x, Points{{1}}), "values of shape (1, 1), but needs (2, 1)");
  EXPECT_REFUSED(PointSetBC(x, (Points{{1}, {std::nan("")}})), "not finite in row 1");
  EXPECT_REFUSED(PointSetBC(Points(0, 2), Points(0, 1)), "no points");
  EXPECT_REFUSED(observed_bump(5, -1), "batch_size is -1");
  EXPECT_REFUSED(PDE(Interval(0, 1), poisson, {observed_bump(5, 0)}, {4}), "dimension 2");
  PDEOptions options = few_points();
  options.batch_size = 5;
  EXPECT_REFUSED(compiled(problem_with([](auto&, auto& u) { return u - u.mean(); }, options)),
                 "cannot have a batch_size");
}

}  // namespace
}  // namespace pinn::test
