#include <numeric>
#include <stdexcept>
#include <utility>

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/isfinite.h>
#include <fmt/format.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/nn/normalization.hpp>

namespace pinn {
namespace {

using Row = Eigen::Array<double, 1, Eigen::Dynamic>;

constexpr std::int64_t block_rows = 4096;

/// The moments of some rows, after a shift that all ranks share. Without the shift, a mean of 1e9
/// would be rounded at 1e-7, and the differences of means in `merged` would lose that much.
struct Moments {
  double count = 0;
  Row mean;
  /// The sum of the squared distances to the mean.
  Row squares;
};

/// Combines the moments of two sets of rows, by the formula of Chan, Golub and LeVeque (1979).
Moments merged(const Moments& a, const Moments& b) {
  if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
  const double count = a.count + b.count;
  const Row gap = b.mean - a.mean;
  return {.count = count,
          .mean = a.mean + gap * (b.count / count),
          .squares = a.squares + b.squares + gap.square() * (a.count * b.count / count)};
}

/// Merges parts in a balanced tree as they come, so rounding grows with the log of their number.
class Pairwise {
 public:
  void add(Moments part) {
    for (std::uint64_t carry = parts_++; carry % 2 == 1; carry /= 2) {
      part = merged(pending_.back(), part);
      pending_.pop_back();
    }
    pending_.push_back(std::move(part));
  }

  [[nodiscard]] Moments total() const {
    return std::accumulate(pending_.rbegin(), pending_.rend(), Moments(), merged);
  }

 private:
  std::uint64_t parts_ = 0;
  std::vector<Moments> pending_;
};

Eigen::Map<const Points> matrix_of(const Tensor& rows) {
  return {rows.const_data_ptr<double>(), rows.size(0), rows.size(1)};
}

void add_rows(const Tensor& rows, const Row& shift, Pairwise& sum) {
  const std::vector<Tensor> blocks = rows.split(block_rows);
  std::vector<Moments> parts(blocks.size());
#pragma omp parallel for num_threads(at::get_num_threads()) if (blocks.size() > 1)
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const Eigen::ArrayXXd shifted = matrix_of(blocks[i]).array().rowwise() - shift;
    const Row mean = shifted.colwise().mean();
    parts[i] = {.count = static_cast<double>(shifted.rows()),
                .mean = mean,
                .squares = (shifted.rowwise() - mean).square().colwise().sum()};
  }
  for (Moments& part : parts) sum.add(std::move(part));
}

/// One rank's batches, checked, in float64, without the empty ones.
class Stream {
 public:
  explicit Stream(const BatchSource& source) : source_(source) {}

  /// Returns the next batch, or an undefined tensor after the last.
  Tensor next() {
    while (const std::optional<Tensor> batch = source_()) {
      if (!batch->defined() || batch->dim() != 2 || batch->size(1) == 0 || batch->is_complex()) {
        throw std::invalid_argument("adapt needs real matrices of shape (N, inputs)");
      }
      if (batch->size(0) > 0) return finite(batch->detach().to(at::kCPU, at::kDouble).contiguous());
    }
    return {};
  }

 private:
  Tensor finite(Tensor rows) {
    if (!matrix_of(rows).allFinite()) {
      const auto row = at::isfinite(rows).all(1).to(at::kInt).argmin().item<std::int64_t>();
      throw std::invalid_argument(
          fmt::format("adapt met a value that is not finite in row {}", rows_ + row));
    }
    rows_ += rows.size(0);
    return rows;
  }

  const BatchSource& source_;
  std::int64_t rows_ = 0;
};

/// The first row of the first rank that has any.
Row shared_shift(detail::Communicator& ranks, const Tensor& batch) {
  const Tensor mine = batch.defined() ? batch.slice(0, 0, 1) : at::empty({0, 0}, at::kDouble);
  for (const Tensor& row : detail::gather(ranks, mine)) {
    if (row.numel() > 0) return matrix_of(row);
  }
  throw std::invalid_argument("adapt needs at least one row, but no rank has any");
}

Moments over_ranks(detail::Communicator& ranks, const Moments& mine, Eigen::Index columns) {
  Points packed = Points::Constant(3, columns, mine.count);
  if (mine.count > 0) packed.bottomRows(2) << mine.mean, mine.squares;
  Pairwise sum;
  for (const Tensor& part : detail::gather(ranks, detail::to_tensor(packed, at::kDouble))) {
    sum.add({matrix_of(part)(0, 0), matrix_of(part).row(1), matrix_of(part).row(2)});
  }
  return sum.total();
}

}  // namespace

Normalization adapt(const Runtime& runtime, const Tensor& rows) {
  std::optional<Tensor> left = rows;
  return adapt(runtime, [&] { return std::exchange(left, std::nullopt); });
}

Normalization adapt(const Runtime& runtime, const BatchSource& next_batch) {
  detail::Communicator& ranks = runtime.communicator();
  Stream stream(next_batch);
  Tensor batch;
  detail::together(ranks, [&] { batch = stream.next(); });
  const Row shift = shared_shift(ranks, batch);
  Pairwise sum;
  detail::together(ranks, [&] {
    for (; batch.defined(); batch = stream.next()) {
      if (batch.size(1) != shift.size()) {
        throw std::invalid_argument(
            fmt::format("adapt met rows of {} and of {} columns", shift.size(), batch.size(1)));
      }
      add_rows(batch, shift, sum);
    }
  });
  const Moments all = over_ranks(ranks, sum.total(), shift.size());
  const Row mean = shift + all.mean;
  const Row variance = all.squares / all.count;
  return {.mean = {mean.begin(), mean.end()}, .variance = {variance.begin(), variance.end()}};
}

}  // namespace pinn
