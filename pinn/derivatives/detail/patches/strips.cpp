#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <pinn/derivatives/detail/patches/strips.hpp>

namespace pinn::detail {

SparseRows SparseRows::summed(std::int64_t group) const {
  if (group == 1) return *this;
  SparseRows sums{.count = count / group};
  for (const auto& [offset, rows, values] : strips) {
    Strip& sum = sums.strips.emplace_back(Strip{.offset = offset});
    std::vector<std::int64_t> places;
    for (const std::int64_t row : rows) {
      if (sum.rows.empty() || sum.rows.back() != row / group) sum.rows.push_back(row / group);
      places.push_back(std::ssize(sum.rows) - 1);
    }
    sum.values = values.new_zeros({std::ssize(sum.rows), values.size(1)})
                     .index_add_(0, at::tensor(places, at::kLong), values);
  }
  return sums;
}

Tensor SparseRows::times(const Tensor& by_parameter) const {
  Tensor by_row = at::zeros({count}, at::kDouble);
  for (const auto& [offset, rows, values] : strips) {
    by_row.index_add_(0, at::tensor(rows, at::kLong),
                      values.mv(by_parameter.narrow(0, offset, values.size(1))));
  }
  return by_row;
}

Tensor SparseRows::squares() const {
  Tensor sums = at::zeros({count}, at::kDouble);
  for (const Strip& strip : strips) {
    sums.index_add_(0, at::tensor(strip.rows, at::kLong), strip.values.square().sum(1));
  }
  return sums;
}

}  // namespace pinn::detail
