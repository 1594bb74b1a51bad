#include <algorithm>

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/neg.h>
#include <ATen/ops/zeros.h>

#include <pinn/detail/parallel.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/optim/detail/symmetric.hpp>

namespace pinn::detail {
namespace {

constexpr std::int64_t panel = GramJob::panel_width;
constexpr std::int64_t panels_in_band = 6;
constexpr std::int64_t cholesky_block = 4 * panel;

/// Packs `rows` into panels, in the format of `GramJob::packed`.
Tensor in_panels(const Tensor& rows) {
  Tensor packed = at::empty({rows.size(1) / panel, rows.size(0), panel}, rows.options());
  const auto from = rows.accessor<double, 2>();
  auto to = packed.accessor<double, 3>();
  in_parallel(to.size(0), at::get_num_threads(), [&](std::int64_t number, int) {
    for (std::int64_t row = 0; row < from.size(0); ++row) {
      for (std::int64_t i = 0; i < panel; ++i) {
        to[number][row].data()[i] = from[row][number * panel + i];
      }
    }
  });
  return packed;
}

/// Adds rowsᵀ · rows to `sums`, a square that starts on a matrix's diagonal, at a whole panel.
void add_gram_to(const Tensor& sums, const Tensor& rows, const Kernel& kernel) {
  if (!sums.is_cpu()) {
    sums.addmm_(rows.t(), rows);
    return;
  }
  const Tensor packed = in_panels(rows);
  const GramJob whole{.packed = packed.const_data_ptr<double>(),
                      .depth = packed.size(1),
                      .panels = packed.size(0),
                      .sums = sums.data_ptr<double>(),
                      .row_stride = sums.stride(0)};
  const std::int64_t bands = (whole.panels + panels_in_band - 1) / panels_in_band;
  in_parallel(bands, at::get_num_threads(), [&](std::int64_t number, int) {
    GramJob band = whole;
    band.first_panel = number * panels_in_band;
    band.end_panel = std::min(band.first_panel + panels_in_band, whole.panels);
    kernel.add_gram(band);
  });
}

}  // namespace

Symmetric::Symmetric(std::int64_t size, at::Device device, const Kernel& kernel) : kernel_(kernel) {
  const std::int64_t side = (size + panel - 1) / panel * panel;
  storage_ = large_empty({side, side}, at::TensorOptions(at::kDouble).device(device)).zero_();
}

void Symmetric::add_gram(const Tensor& rows) const { add_gram_to(storage_, rows, kernel_); }

/// The part that remains to be factored is kept negated, so that eliminating a block is an
/// addition.
bool Symmetric::factor(double shift) {
  if (!upper_.defined()) upper_ = large_empty(storage_.sizes(), storage_.options());
  const std::int64_t block = storage_.is_cpu() ? cholesky_block : stride();
  for (std::int64_t first = 0; first < stride(); first += block) {
    Tensor rows = upper_.slice(0, first, first + block).slice(1, first);
    at::neg_out(rows, storage_.slice(0, first, first + block).slice(1, first));
  }
  upper_.diagonal().sub_(shift);
  for (std::int64_t first = 0; first < stride(); first += block) {
    const std::int64_t end = std::min(first + block, stride());
    const Tensor rows = upper_.slice(0, first, end);
    const Tensor corner = rows.slice(1, first, end);
    const auto [root, failure] = at::linalg_cholesky_ex(corner.neg().t());
    if (failure.item<int>() != 0) return false;
    corner.copy_(root.t());
    if (end == stride()) break;
    const Tensor beside = rows.slice(1, end);
    beside.copy_(at::linalg_solve_triangular(root.neg(), beside, /*upper=*/false));
    add_gram_to(upper_.slice(0, end).slice(1, end), beside, kernel_);
  }
  return true;
}

Tensor Symmetric::solve(const Tensor& right_side) const {
  const Tensor padded = at::zeros({stride(), 1}, storage_.options());
  padded.slice(0, 0, right_side.numel()).copy_(right_side.unsqueeze(1));
  const Tensor half = at::linalg_solve_triangular(upper_.t(), padded, /*upper=*/false);
  return at::linalg_solve_triangular(upper_, half, /*upper=*/true)
      .view(-1)
      .slice(0, 0, right_side.numel());
}

}  // namespace pinn::detail
