#pragma once

#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/derivatives/detail/kernels/product.hpp>

namespace pinn::detail {

/// The left panels stay in the level-2 cache while each right one passes them.
template <class V>
void add_gram_band(const GramJob& job) {
  constexpr Index width = GramJob::panel_width;
  constexpr Index vectors = width / V::size;
  constexpr int columns = 3;
  constexpr int height = vector_registers == 32 ? 8 : 4;
  for (Index right = job.first_panel; right < job.panels; ++right) {
    const auto* factors = reinterpret_cast<const V*>(job.packed + right * job.depth * width);
    for (Index left = job.first_panel; left < job.end_panel && left <= right; ++left) {
      auto* sums = reinterpret_cast<V*>(job.sums + (left * job.row_stride + right) * width);
      for (Index column = 0; column < vectors; column += columns) {
        multiply_blocks<height, columns, V, double>(
            {.left = {job.packed + left * job.depth * width, 1, width},
             .right = {factors + column, vectors},
             .result = {sums + column, job.row_stride / static_cast<Index>(V::size)},
             .rows = width,
             .depth = job.depth,
             .accumulate = true});
      }
    }
  }
}

}  // namespace pinn::detail
