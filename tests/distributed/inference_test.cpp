// Prediction and normalisation as a job.

#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include "distributed/job.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

Tensor scattered(std::int64_t rows) {
  return at::arange(2 * rows, at::kDouble).mul(0.7).sin().view({rows, 2});
}

TEST(Predict, SplitsThePointsAndReturnsThemInOrder) {
  const Runtime job = world();
  const Network network = compiled(problem_with(), {}, quiet_double).network();
  const Residual system = [](auto& x, auto& u) -> Residuals {
    return {poisson(x, u), jacobian(u, x, 0, 1)};
  };
  for (const std::int64_t rows : {0, 1, 2, 7'501}) {
    const Tensor x = scattered(rows);
    for (const Operator& op : {Operator(), as_operator(system)}) {
      const Tensor found = predict(job, network, job.rank() == 0 ? x : Tensor(), op);
      ASSERT_EQ(found.sizes(), at::IntArrayRef({rows, op ? 2 : 1}));
      EXPECT_TRUE(found.allclose(network.predict(x, op), 0, 1e-12));
    }
  }
}

TEST(Predict, GivesEachReplicaItsShare) {
  const Runtime job = world();
  const auto block_size = [](const Tensor& x, const Tensor& u) { return 0 * u + x.size(0); };
  const Tensor sizes =
      predict(job, compiled().network(), scattered(11 * job.replicas()), block_size);
  EXPECT_TRUE(sizes.eq(11).all().item<bool>());
}

TEST(Predict, RefusesOnEveryRank) {
  const Runtime job = world();
  EXPECT_REFUSED(predict(job, compiled().network(), at::zeros({4, 3})), "shape (N, 2), not (4, 3)");
  if (job.ranks() == 1) return;
  const ModelOptions own{.seed = static_cast<std::uint64_t>(job.rank()), .log = nullptr};
  EXPECT_REFUSED(predict(job, compiled(problem_with(), {}, own).network(), scattered(4)),
                 "disagree");
}

/// Computes the mean and variance in long double, with a second pass that corrects the mean.
Normalization two_pass(const Tensor& rows) {
  Normalization truth;
  const auto values = rows.accessor<double, 2>();
  for (int c = 0; c < rows.size(1); ++c) {
    long double mean = 0;
    long double excess = 0;
    long double squares = 0;
    const auto count = static_cast<long double>(rows.size(0));
    for (int r = 0; r < rows.size(0); ++r) mean += values[r][c] / count;
    for (int r = 0; r < rows.size(0); ++r) {
      excess += (values[r][c] - mean) / count;
      squares += (values[r][c] - mean) * (values[r][c] - mean) / count;
    }
    truth.mean.push_back(static_cast<double>(mean + excess));
    truth.variance.push_back(static_cast<double>(squares - excess * excess));
  }
  return truth;
}

void expect_close(const Normalization& found, const Normalization& truth) {
  ASSERT_EQ(found.mean.size(), truth.mean.size());
  for (std::size_t c = 0; c < truth.mean.size(); ++c) {
    EXPECT_NEAR(found.mean[c], truth.mean[c], 1e-12 * std::abs(truth.mean[c]));
    EXPECT_NEAR(found.variance[c], truth.variance[c], 1e-12 * truth.variance[c]);
  }
}

TEST(Adapt, MatchesTwoPassesOnUnevenAndEmptyShards) {
  const Runtime job({.threads = 2});
  const std::int64_t total = 30'011;
  const Tensor drift = at::arange(total, at::kDouble).div(total).unsqueeze(1);
  for (const double mean : {0.0, 1e9}) {
    const Tensor all = scattered(total) + drift + mean;
    for (int idle = -1; idle < (job.ranks() > 1 ? job.ranks() : 0); ++idle) {
      // Shards grow with the square of the rank, and the idle rank's is empty.
      const auto start = [&](std::int64_t rank) {
        const std::int64_t before = rank - (idle >= 0 && rank > idle ? 1 : 0);
        const std::int64_t busy = job.ranks() - (idle >= 0 ? 1 : 0);
        return total * before * before / (busy * busy);
      };
      const Tensor mine = all.slice(0, start(job.rank()), start(job.rank() + 1));
      expect_close(adapt(job, mine), two_pass(all));

      // Batches of 0, 1, 2... rows, so ranks have different numbers of them.
      const BatchSource stream = [&, first = 0, size = 0]() mutable -> std::optional<Tensor> {
        if (first >= mine.size(0)) return {};
        first += size;
        return mine.slice(0, first - size++, first);
      };
      expect_close(adapt(job, stream), two_pass(all));
    }
  }
}

TEST(Adapt, RefusesOnEveryRank) {
  const Runtime job = world();
  const Tensor rows = scattered(9);
  EXPECT_REFUSED(adapt(job, rows.slice(0, 0, 0)), "no rank has any");
  EXPECT_REFUSED(adapt(job, is_last_rank(job) ? rows.flatten() : rows), "shape (N, inputs)");
  if (job.ranks() > 1) {
    EXPECT_REFUSED(adapt(job, is_last_rank(job) ? rows.t() : rows), "of 2 and of 9 columns");
  }
  if (is_last_rank(job)) rows[6][1] = std::nan("");
  EXPECT_REFUSED(adapt(job, rows), "not finite in row 6");
}

}  // namespace
}  // namespace pinn::test
