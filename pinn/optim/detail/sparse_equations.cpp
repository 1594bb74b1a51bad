// The normal equations of a decomposed network. JᵀJ has a block only for patches that share a row.
#include <algorithm>
#include <numeric>
#include <stdexcept>

#include <ATen/Parallel.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <pinn/detail/parallel.hpp>
#include <pinn/geometry/geometry.hpp>
#include <pinn/optim/detail/block_cholesky.hpp>
#include <pinn/optim/detail/normal_equations.hpp>

namespace pinn::detail {
namespace {

/// The rows that two strips share, by their places in each.
struct Overlap {
  const Strip* left = nullptr;
  const Strip* right = nullptr;
  std::vector<std::int64_t> in_left;
  std::vector<std::int64_t> in_right;

  [[nodiscard]] Tensor product() const {
    const auto rows = [](const Strip& strip, const std::vector<std::int64_t>& places) {
      const bool is_all = places.size() == strip.rows.size();
      return is_all ? strip.values : strip.values.index_select(0, at::tensor(places, at::kLong));
    };
    return rows(*left, in_left).t().mm(rows(*right, in_right));
  }
};

/// Returns the overlaps of each strip with itself and with the strips of later parameters.
std::vector<Overlap> overlaps_in(const SparseRows& rows) {
  struct Entry {
    const Strip* strip;
    std::int64_t place;
  };
  std::vector<std::vector<Entry>> by_row(rows.count);
  for (const Strip& strip : rows.strips) {
    for (std::int64_t place = 0; const std::int64_t row : strip.rows) {
      by_row[row].push_back({&strip, place++});
    }
  }
  std::vector<Overlap> overlaps;
  for (const Strip& strip : rows.strips) {
    const auto first = std::ssize(overlaps);
    for (std::int64_t place = 0; place < std::ssize(strip.rows); ++place) {
      for (const auto [other, its_place] : by_row[strip.rows[place]]) {
        if (other->offset < strip.offset) continue;
        auto found =
            std::ranges::find(overlaps.begin() + first, overlaps.end(), other, &Overlap::right);
        if (found == overlaps.end()) found = overlaps.insert(found, {&strip, other});
        found->in_left.push_back(place);
        found->in_right.push_back(its_place);
      }
    }
  }
  return overlaps;
}

BlockCholesky::Blocks gram_of(const SparseJacobian& jacobian, const Sparsity& sparsity) {
  const auto segment_of = [&](const Strip* strip) {
    const auto& all = sparsity.segments;
    return static_cast<int>(
        std::ranges::lower_bound(all, strip->offset, {}, &Sparsity::Segment::offset) - all.begin());
  };
  BlockCholesky::Blocks blocks;
  for (const SparseRows& rows : jacobian) {
    const std::vector<Overlap> overlaps = overlaps_in(rows);
    std::vector<Tensor*> sums(overlaps.size());
    std::ranges::transform(overlaps, sums.begin(), [&](const Overlap& overlap) {
      return &blocks[{segment_of(overlap.left), segment_of(overlap.right)}];
    });
    in_parallel(std::ssize(overlaps), at::get_num_threads(), [&](std::int64_t i, int) {
      *sums[i] = sums[i]->defined() ? sums[i]->add_(overlaps[i].product()) : overlaps[i].product();
    });
  }
  return blocks;
}

class ByPatches final : public NormalEquations {
 public:
  ByPatches(Objective& objective, const Trial& here, const Sparsity& sparsity,
            std::int64_t memory_limit)
      : objective_(objective),
        columns_(here.parameters.numel()),
        jacobian_(objective.sparse_jacobian(here)),
        gram_(gram_of(jacobian_, sparsity)),
        cholesky_(sparsity, gram_) {
    if (objective.any(
            at::full({1}, cholesky_.bytes() > static_cast<double>(memory_limit), at::kBool))) {
      throw std::runtime_error(fmt::format(
          "Gauss-Newton's factor takes more than its memory_limit of {} bytes on some rank "
          "({:.3g} on this one); raise that, or use smaller networks or L-BFGS",
          memory_limit, cholesky_.bytes()));
    }
    const Tensor trace = at::zeros({1}, at::kDouble);
    for (const auto& [pair, block] : gram_) {
      if (pair.first == pair.second) trace.add_(block.trace());
    }
    objective.sum(trace);
    mean_diagonal_ = trace.item<double>() / static_cast<double>(sparsity.parameters);
    for (const SparseRows& rows : jacobian_) rows_ += rows.count;
  }

  bool damp(double damping) override {
    return cholesky_.factor(objective_, gram_, damping * mean_diagonal_);
  }

  Tensor solve(const Tensor& r) override {
    const Tensor gradient = at::zeros({columns_}, at::kDouble);
    each_row(r.contiguous(), gradient,
             [](const auto& row, double residual, auto& sums) { sums -= residual * row; });
    return inverse_times(gradient);
  }

  Tensor inverse_times(const Tensor& by_parameter) override {
    return cholesky_.solve(objective_, by_parameter);
  }

  [[nodiscard]] Tensor change_of_residuals(const Tensor& step) const override {
    Tensor change = at::zeros({rows_}, at::kDouble);
    each_row(change, step,
             [](const auto& row, double& sum, const auto& part) { sum += row.dot(part); });
    return change;
  }

 private:
  /// Calls `work` with each row of each strip, that row's entry of `by_row`, and the strip's part
  /// of `by_parameter`.
  template <class Work>
  void each_row(const Tensor& by_row, const Tensor& by_parameter, const Work& work) const {
    auto* numbers = by_row.data_ptr<double>();
    for (const SparseRows& some : jacobian_) {
      for (const Strip& strip : some.strips) {
        const Tensor& values = strip.values;
        const auto matrix =
            Points::Map(values.const_data_ptr<double>(), values.size(0), values.size(1));
        auto part =
            Eigen::RowVectorXd::Map(by_parameter.data_ptr<double>() + strip.offset, matrix.cols());
        for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
          work(matrix.row(i), numbers[strip.rows[i]], part);
        }
      }
      numbers += some.count;
    }
  }

  Objective& objective_;
  std::int64_t rows_ = 0;
  std::int64_t columns_;
  SparseJacobian jacobian_;
  BlockCholesky::Blocks gram_;
  BlockCholesky cholesky_;
  double mean_diagonal_ = 0;
};

}  // namespace

std::unique_ptr<NormalEquations> sparse_equations_at(Objective& objective, const Trial& here,
                                                     const Sparsity& sparsity,
                                                     std::int64_t memory_limit) {
  return std::make_unique<ByPatches>(objective, here, sparsity, memory_limit);
}

}  // namespace pinn::detail
