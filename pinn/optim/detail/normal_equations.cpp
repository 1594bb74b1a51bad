#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/optim/detail/normal_equations.hpp>
#include <pinn/optim/detail/row_space.hpp>
#include <pinn/optim/detail/symmetric.hpp>

namespace pinn::detail {
namespace {

/// The number of rows that are processed at a time. A panel of them fits in the level-1 cache.
constexpr std::int64_t chunk = 192;
/// Up to this many numbers, a Jacobian is worth keeping in full for its products with vectors.
constexpr std::int64_t most_kept = 1 << 25;
/// Truncating equations with a shorter side than this saves no time.
constexpr double least_side_to_truncate = 600;

/// A Jacobian as one matrix.
class Matrix {
 public:
  Matrix(Jacobian jacobian, const Tensor& parameters)
      : jacobian_(std::move(jacobian)),
        columns_(parameters.numel()),
        options_(parameters.options().dtype(at::kDouble)) {
    for (const Rows& rows : jacobian_) rows_ += rows.count;
  }

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::int64_t columns() const { return columns_; }
  [[nodiscard]] const at::TensorOptions& options() const { return options_; }

  /// Calls `work` with at most `most` rows at a time, and the index of the first of those rows.
  template <class Work>
  void each_part(std::int64_t most, const Work& work) const {
    std::int64_t first = 0;
    for (const Rows& rows : jacobian_) {
      for (std::int64_t i = 0; i < rows.count; i += most) {
        work(rows.slice(i, i + most), first + i);
      }
      first += rows.count;
    }
  }

  /// Expands the factors into a dense matrix, padded with zeros to this size, which later products
  /// use.
  const Tensor& in_full(std::int64_t height, std::int64_t width) {
    full_ = large_empty({height, width}, options_);
    full_.slice(0, rows_).zero_();
    full_.slice(1, columns_).zero_();
    each_part(chunk, [&](const Rows& rows, std::int64_t first) {
      rows.write(full_.narrow(0, first, rows.count));
    });
    return full_;
  }

  /// Makes the factors contiguous, in preparation for many products.
  void keep_factors() {
    for (Rows& rows : jacobian_) rows = rows.contiguous();
  }

  /// Whether JJᵀ costs less from the factors, as it does for wide layers.
  [[nodiscard]] bool factors_pay() const {
    std::int64_t cost = 0;
    for (const Rows& rows : jacobian_) {
      if (rows.pieces.size() == 1) return false;  // autograd gives no factors
      std::int64_t own = 0;
      for (const auto& [offset, left, right, _] : rows.pieces) {
        if (right.defined()) own += left.size(1) * left.size(1) * (left.size(2) + right.size(2));
      }
      cost = std::max(cost, own);
    }
    return 2 * cost < columns_ || rows_ * columns_ > 4 * most_kept;
  }

  [[nodiscard]] Tensor times(const Tensor& by_parameter) const {
    if (full_.defined()) return unpadded().mv(by_parameter);
    std::vector parts{at::empty({0}, options_)};
    each_part(chunk,
              [&](const Rows& rows, std::int64_t) { parts.push_back(rows.times(by_parameter)); });
    return at::cat(parts);
  }

  [[nodiscard]] Tensor transposed_times(const Tensor& by_row) const {
    if (full_.defined()) return unpadded().t().mv(by_row);
    Tensor sum = at::zeros({columns_}, options_);
    each_part(chunk, [&](const Rows& rows, std::int64_t first) {
      rows.add_transposed_times(by_row.narrow(0, first, rows.count), sum);
    });
    return sum;
  }

 private:
  [[nodiscard]] Tensor unpadded() const { return full_.slice(0, 0, rows_).slice(1, 0, columns_); }

  Jacobian jacobian_;
  std::int64_t rows_ = 0;
  std::int64_t columns_;
  at::TensorOptions options_;
  Tensor full_;
};

Tensor summed(Objective& objective, Tensor values) {
  objective.sum(values);
  return values;
}

/// Returns mean(diag JᵀJ). `gram` may be JᵀJ or JJᵀ, as they have the same trace.
double mean_diagonal_of(const Symmetric& gram, const Matrix& jacobian) {
  return gram.storage().diagonal().sum().item<double>() / static_cast<double>(jacobian.columns());
}

bool factors(Objective& objective, Symmetric& gram, double shift) {
  return objective.agreed(gram.factor(shift) ? 1 : 0) != 0;
}

/// Solves in the space of the parameters. Each replica adds the JᵀJ of its own rows.
class ByParameters final : public NormalEquations {
 public:
  ByParameters(Objective& objective, Matrix own)
      : objective_(objective),
        own_(std::move(own)),
        gram_(own_.columns(), own_.options().device()) {
    if (own_.rows() * own_.columns() <= most_kept) {
      for (const Tensor& rows : own_.in_full(own_.rows(), gram_.stride()).split(chunk)) {
        gram_.add_gram(rows);
      }
    } else {
      own_.keep_factors();
      const Tensor written = at::zeros({chunk, gram_.stride()}, own_.options());
      own_.each_part(chunk, [&](const Rows& rows, std::int64_t) {
        rows.write(written.slice(0, 0, rows.count));
        gram_.add_gram(written.slice(0, 0, rows.count));
      });
    }
    objective.sum(gram_.storage());
  }

  bool damp(double damping) override {
    return factors(objective_, gram_, damping * mean_diagonal_of(gram_, own_));
  }

  Tensor solve(const Tensor& r) override { return inverse_times(own_.transposed_times(r)).neg_(); }

  Tensor inverse_times(const Tensor& by_parameter) override {
    return gram_.solve(summed(objective_, by_parameter));
  }

  [[nodiscard]] Tensor change_of_residuals(const Tensor& step) const override {
    return own_.times(step);
  }

 private:
  Objective& objective_;
  Matrix own_;
  Symmetric gram_;
};

/// Solves in a space that nearly holds the rows. The step is the best in that space, and its change
/// of the residuals is exact.
class InRowSpace final : public NormalEquations {
 public:
  InRowSpace(Objective& objective, RowSpace space, double mean_diagonal)
      : objective_(objective),
        space_(std::move(space)),
        gram_(space_.coordinates.size(1), at::kCPU),
        mean_diagonal_(mean_diagonal) {
    for (const Tensor& rows : space_.coordinates.split(chunk)) gram_.add_gram(rows);
    objective.sum(gram_.storage());
  }

  bool damp(double damping) override {
    return factors(objective_, gram_, damping * mean_diagonal_);
  }

  Tensor solve(const Tensor& r) override { return solved(space_.coordinates.t().mv(r)).neg_(); }

  Tensor inverse_times(const Tensor& by_parameter) override {
    return solved(space_.transposed_times(by_parameter));
  }

  [[nodiscard]] Tensor change_of_residuals(const Tensor& step) const override {
    return space_.coordinates.mv(space_.transposed_times(step));
  }

 private:
  [[nodiscard]] Tensor solved(const Tensor& in_basis) {
    return space_.times(gram_.solve(summed(objective_, in_basis)));
  }

  Objective& objective_;
  RowSpace space_;
  Symmetric gram_;
  double mean_diagonal_;
};

/// Returns the place that each of this replica's rows has on one replica, where the parts that the
/// replicas have of a block of rows follow each other.
Tensor row_numbers(Objective& objective, const Jacobian& own) {
  std::vector<double> blocks;
  for (double number = 0; const Rows& rows : own) blocks.insert(blocks.end(), rows.count, number++);
  const auto count = std::ssize(blocks);
  const std::vector counts = values_of(objective.gather(at::full({1}, count, at::kDouble)));
  std::int64_t first = 0;
  for (int replica = 0; !objective.is_mine(replica); ++replica)
    first += std::lround(counts[replica]);
  const Tensor all = objective.gather(at::tensor(blocks, at::kDouble));
  return all.argsort(/*stable=*/true, 0).argsort().narrow(0, first, count);
}

/// Returns the size of the largest row space that is worth finding, which may be 0.
///
/// The rounding of JᵀJ swamps a damping below about ε times its trace. In the row space each block
/// of coordinates is smaller than the one before, and so is its rounding, so there a space of any
/// size is worth its time. A search that would not end within twice the side shows that J is well
/// conditioned.
std::int64_t most_vectors(const Truncation& truncation, double side, double columns) {
  if (truncation.damping < std::numeric_limits<double>::epsilon() * columns / 2) {
    return std::lround(2 * side);
  }
  return truncation.may_pay && side >= least_side_to_truncate ? std::lround(0.4 * side) : 0;
}

/// Returns null if the space that leaves out less than the damping needs over `most` vectors.
std::unique_ptr<NormalEquations> in_row_space(Objective& objective, const Jacobian& jacobian,
                                              Matrix own, double damping, std::int64_t most) {
  // Rows that start on a cache line, and an odd number of lines apart, are the fastest to read.
  const Tensor& padded = own.in_full(own.rows(), 8 * ((own.columns() + 7) / 8 | 1));
  const Tensor rows = padded.slice(1, 0, own.columns());
  const Tensor squares = padded.view(-1).dot(padded.view(-1)).view({1});
  const double mean_diagonal =
      summed(objective, squares).item<double>() / static_cast<double>(own.columns());
  std::optional<RowSpace> space = row_space_of(objective, rows, row_numbers(objective, jacobian),
                                               damping * mean_diagonal, most);
  if (!space) return nullptr;
  return std::make_unique<InRowSpace>(objective, std::move(*space), mean_diagonal);
}

/// Solves in the space of the rows: δ = −Jᵀ(JJᵀ + λI)⁻¹r. Each replica has the factors of all rows,
/// and computes a share of JJᵀ.
class ByRows final : public NormalEquations {
 public:
  ByRows(Objective& objective, Matrix own, Matrix all)
      : objective_(objective),
        own_(std::move(own)),
        all_(std::move(all)),
        gram_(all_.rows(), all_.options().device()) {
    own_.keep_factors();
    all_.factors_pay() ? add_by_factors() : add_by_columns();
    objective.sum(gram_.storage());
  }

  bool damp(double damping) override {
    shift_ = damping * mean_diagonal_of(gram_, all_);
    return factors(objective_, gram_, shift_);
  }

  Tensor solve(const Tensor& r) override {
    return all_.transposed_times(gram_.solve(objective_.gather(r))).neg_();
  }

  /// Applies the inverse by Woodbury's identity.
  Tensor inverse_times(const Tensor& by_parameter) override {
    const Tensor whole = summed(objective_, by_parameter);
    return solve(own_.times(whole)).add_(whole).div_(shift_);
  }

  [[nodiscard]] Tensor change_of_residuals(const Tensor& step) const override {
    return own_.times(step);
  }

 private:
  void add_by_factors() {
    all_.keep_factors();
    std::int64_t tile = 0;
    all_.each_part(chunk / 3, [&](const Rows& a, std::int64_t top) {
      all_.each_part(chunk / 3, [&](const Rows& b, std::int64_t left) {
        if (left < top || !objective_.is_mine(tile++)) return;
        gram_.storage().narrow(0, top, a.count).narrow(1, left, b.count).copy_(product_of(a, b));
      });
    });
  }

  void add_by_columns() {
    std::int64_t task = 0;
    for (const Tensor& columns : all_.in_full(gram_.stride(), all_.columns()).split(chunk, 1)) {
      if (objective_.is_mine(task++)) gram_.add_gram(columns.t());
    }
  }

  Objective& objective_;
  Matrix own_;
  Matrix all_;
  Symmetric gram_;
  double shift_ = 0;
};

/// Solves by conjugate gradients, with products with J and Jᵀ only.
class WithoutMatrix final : public NormalEquations {
 public:
  WithoutMatrix(Objective& objective, Matrix own) : objective_(objective), own_(std::move(own)) {
    own_.keep_factors();
    const Tensor squares = at::zeros({1}, own_.options());
    own_.each_part(chunk,
                   [&](const Rows& rows, std::int64_t) { squares.add_(rows.squares().sum()); });
    mean_diagonal_ =
        summed(objective, squares).item<double>() / static_cast<double>(own_.columns());
  }

  bool damp(double damping) override {
    shift_ = damping * mean_diagonal_;
    return shift_ > 0;
  }

  Tensor solve(const Tensor& r) override { return inverse_times(own_.transposed_times(r).neg_()); }

  Tensor inverse_times(const Tensor& by_parameter) override {
    Tensor step = at::zeros({own_.columns()}, own_.options());
    const Tensor remainder = summed(objective_, by_parameter);
    const Tensor direction = remainder.clone();
    double square = objective_.dot(remainder, remainder);
    const double enough = 1e-26 * square;
    for (int round = 0; round < 500 && square > enough; ++round) {
      const Tensor image =
          summed(objective_, own_.transposed_times(own_.times(direction))).add_(direction, shift_);
      const double length = square / objective_.dot(direction, image);
      step.add_(direction, length);
      remainder.sub_(image, length);
      const double before = std::exchange(square, objective_.dot(remainder, remainder));
      direction.mul_(square / before).add_(remainder);
    }
    return step;
  }

  [[nodiscard]] Tensor change_of_residuals(const Tensor& step) const override {
    return own_.times(step);
  }

 private:
  Objective& objective_;
  Matrix own_;
  double mean_diagonal_ = 0;
  double shift_ = 0;
};

}  // namespace

std::unique_ptr<NormalEquations> normal_equations_at(Objective& objective, const Trial& here,
                                                     const Sparsity& sparsity,
                                                     std::int64_t memory_limit,
                                                     Truncation* truncation) {
  if (!sparsity.segments.empty())
    return sparse_equations_at(objective, here, sparsity, memory_limit);
  const Jacobian jacobian = objective.jacobian(here);
  const Matrix own(jacobian, here.parameters);
  const auto rows =
      summed(objective, at::zeros({1}, own.options()).add_(own.rows())).item<std::int64_t>();
  const auto side = static_cast<double>(std::min(rows, own.columns()));
  if (2 * sizeof(double) * side * side > static_cast<double>(memory_limit)) {
    return std::make_unique<WithoutMatrix>(objective, own);
  }
  const bool has_room = 2 * rows * own.columns() <= memory_limit / std::int64_t{sizeof(double)};
  const std::int64_t most =
      truncation != nullptr && here.parameters.is_cpu() && own.columns() <= 2 * rows && has_room
          ? most_vectors(*truncation, side, static_cast<double>(own.columns()))
          : 0;
  if (most > 0) {
    auto equations = in_row_space(objective, jacobian, own, truncation->damping, most);
    if (equations) return equations;
    truncation->has_failed = true;
  }
  if (rows >= own.columns()) return std::make_unique<ByParameters>(objective, own);
  return std::make_unique<ByRows>(objective, own,
                                  Matrix(objective.gather(jacobian), here.parameters));
}

}  // namespace pinn::detail
