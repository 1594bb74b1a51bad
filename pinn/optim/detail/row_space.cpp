#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include <ATen/Parallel.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/zeros.h>

#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/detail/parallel.hpp>
#include <pinn/detail/support/random.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/optim/detail/row_space.hpp>

namespace pinn::detail {
namespace {

constexpr std::int64_t vectors_in_block = RowSpace::block;
/// The number of sketches that one pass over the rows makes.
constexpr std::int64_t sketches_at_once = 3;
/// The sides of the parts of a matrix that are worked on at a time, which fit in the level-2 cache.
constexpr std::int64_t part_height = 288;
constexpr std::int64_t part_width = 128;

/// Calls `work(begin, size)` for the parts of a range, on all threads.
template <class Work>
void in_parts(std::int64_t total, std::int64_t most, const Work& work) {
  in_parallel((total + most - 1) / most, at::get_num_threads(),
              [&](std::int64_t i, int) { work(i * most, std::min(most, total - i * most)); });
}

/// Adds left · right to `result`, which like `right` is a block wide. LibTorch's product is under
/// half as fast on processors that its BLAS is not made for.
void add_product(const Tensor& result, const Tensor& left, const Tensor& right) {
  static const Kernel& kernel = chosen_kernel();
  const Strided<const double> all{left.const_data_ptr<double>(), left.stride(0), left.stride(1)};
  for (std::int64_t first = 0; first < left.size(1); first += part_width) {
    kernel.add_product({.left = all.from(0, first),
                        .right = right.const_data_ptr<double>() + first * vectors_in_block,
                        .result = {result.data_ptr<double>(), result.stride(0)},
                        .rows = left.size(0),
                        .columns = vectors_in_block,
                        .depth = std::min(part_width, left.size(1) - first)});
  }
}

/// Returns the sketches from number `first` on, as (sketches, block, stride of rows). In each, a
/// row is added to or taken from one of the sums, as its number decides.
Tensor sketches_of(const Tensor& rows, const Tensor& numbers, std::int64_t first) {
  Tensor sketches = at::zeros({sketches_at_once, vectors_in_block, rows.stride(0)}, at::kDouble);
  std::vector<std::pair<double*, double>> targets;
  for (const std::int64_t number :
       std::span(numbers.const_data_ptr<std::int64_t>(), numbers.numel())) {
    for (std::int64_t i = 0; i < sketches_at_once; ++i) {
      const std::uint64_t bits = RandomKey(first + i)[number].bits();
      const auto sum = static_cast<std::int64_t>((bits / 2) % vectors_in_block);
      targets.emplace_back(
          sketches.data_ptr<double>() + (i * vectors_in_block + sum) * rows.stride(0),
          bits % 2 == 0 ? 1 : -1);
    }
  }
  const Strided<const double> from{rows.const_data_ptr<double>(), rows.stride(0)};
  const Kernel& kernel = chosen_kernel();
  // Each thread takes as long a part of the rows as it can, in whole cache lines.
  const std::int64_t width = (rows.size(1) / at::get_num_threads() / 8 + 1) * 8;
  in_parts(rows.size(1), width, [&](std::int64_t begin, std::int64_t size) {
    for (std::int64_t i = 0; const auto& [sum, sign] : targets) {
      kernel.add_multiple(sum + begin, sign, &from(i++ / sketches_at_once, begin), size);
    }
  });
  return sketches;
}

/// Takes out of `columns` what is in the span of `basis`.
void project_out(const Tensor& basis, const Tensor& columns) {
  const Tensor shares = at::zeros({basis.size(0), vectors_in_block, vectors_in_block}, at::kDouble);
  in_parts(basis.size(0), 1,
           [&](std::int64_t i, std::int64_t) { add_product(shares[i], basis[i].t(), columns); });
  shares.neg_();
  in_parts(columns.size(0), part_height, [&](std::int64_t begin, std::int64_t size) {
    const Tensor part = columns.narrow(0, begin, size);
    for (std::int64_t i = 0; i < basis.size(0); ++i) {
      add_product(part, basis[i].narrow(0, begin, size), shares[i]);
    }
  });
}

/// Returns `columns` made nearly orthonormal, by the Cholesky factor of their products. A shift
/// leaves short vectors in place of those that depend on the others within rounding.
Tensor orthonormal(const Tensor& columns) {
  const Tensor products = at::zeros({vectors_in_block, vectors_in_block}, at::kDouble);
  add_product(products, columns.t(), columns);
  products.diagonal().add_(products.trace(), 1e-13);
  const Tensor inverse = at::linalg_solve_triangular(std::get<0>(at::linalg_cholesky_ex(products)),
                                                     at::eye(vectors_in_block, at::kDouble),
                                                     /*upper=*/false);
  Tensor result = at::zeros(columns.sizes(), at::kDouble);
  add_product(result, columns, inverse.t().contiguous());
  return result;
}

Tensor coordinates_of(const Tensor& rows, const Tensor& basis) {
  Tensor coordinates = large_empty({rows.size(0), basis.size(0) * vectors_in_block}, at::kDouble);
  in_parts(rows.size(0), part_height, [&](std::int64_t begin, std::int64_t size) {
    const auto results = coordinates.narrow(0, begin, size).zero_().split(vectors_in_block, 1);
    for (std::int64_t first = 0; first < rows.size(1); first += part_width) {
      const Tensor part = rows.narrow(0, begin, size).slice(1, first, first + part_width);
      const Tensor slab = basis.slice(1, first, first + part_width);
      for (std::int64_t i = 0; i < basis.size(0); ++i) add_product(results[i], part, slab[i]);
    }
  });
  return coordinates;
}

}  // namespace

Tensor RowSpace::times(const Tensor& in_basis) const {
  Tensor sum = at::zeros({basis.size(1)}, at::kDouble);
  for (std::int64_t i = 0; i < basis.size(0); ++i) {
    sum.addmv_(basis[i], in_basis.narrow(0, i * block, block));
  }
  return sum;
}

Tensor RowSpace::transposed_times(const Tensor& by_parameter) const {
  const Tensor shares = at::zeros({basis.size(0), 1, block}, at::kDouble);
  for (std::int64_t i = 0; i < basis.size(0); ++i) {
    add_product(shares[i], by_parameter.unsqueeze(0), basis[i]);
  }
  return shares.view(-1);
}

std::optional<RowSpace> row_space_of(Objective& objective, const Tensor& rows,
                                     const Tensor& numbers, double tolerance, std::int64_t most) {
  const Tensor room =
      large_empty({most / vectors_in_block, rows.size(1), vectors_in_block}, at::kDouble);
  Tensor sketches;
  double whole = 0;
  double before = 0;
  double fall = 1;
  for (std::int64_t found = 0;; ++found) {
    if (found % sketches_at_once == 0) objective.sum(sketches = sketches_of(rows, numbers, found));
    const Tensor basis = room.slice(0, 0, found);
    Tensor columns = sketches[found % sketches_at_once].slice(1, 0, rows.size(1)).t().contiguous();
    project_out(basis, columns);
    // The basis is orthonormal to about 1e-10, so one pass leaves that share of the sums.
    if (tolerance < 1e-17 * whole) project_out(basis, columns);
    const double remainder = objective.dot(columns.view(-1), columns.view(-1));
    if (found == 0) whole = remainder;
    if (found > 0 && remainder <= tolerance) return RowSpace{basis, coordinates_of(rows, basis)};
    // The remainder falls ever more slowly, so its steepest fall shows how far it can get at best.
    if (found > 0) fall = std::min(fall, remainder / before);
    const double at_best = remainder * std::pow(found < 2 ? 0 : fall, room.size(0) - found);
    const bool has_hope = remainder > 0 && at_best <= tolerance;
    if (!has_hope) break;
    before = remainder;
    // Rounding has left parts along the basis, which are large beside a small remainder.
    columns = orthonormal(columns);
    project_out(basis, columns);
    room[found].copy_(orthonormal(columns));
  }
  return std::nullopt;
}

}  // namespace pinn::detail
