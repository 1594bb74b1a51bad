#pragma once

#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/derivatives/detail/kernels/product.hpp>

namespace pinn::detail {

/// Prefetches one panel's width of the sums in each of the first `rows` rows.
template <class V>
void fetch_ahead(Strided<V> sums, Index rows) {
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < GramJob::panel_width; column += 8) {  // a cache line
      __builtin_prefetch(reinterpret_cast<double*>(&sums(row, 0)) + column, /*rw=*/1,
                         /*locality=*/2);
    }
  }
}

/// Runs a `GramJob`. The left panels stay in the level-2 cache while each right one passes them.
template <class V>
void add_gram_band(const GramJob& job) {
  constexpr Index width = GramJob::panel_width;
  constexpr Index vectors = width / V::size;
  constexpr int columns = 3;
  constexpr int height = vector_registers == 32 ? 8 : 4;
  const Strided<V> sums{reinterpret_cast<V*>(job.sums),
                        job.row_stride / static_cast<Index>(V::size)};
  for (Index right = job.first_panel; right < job.panels; ++right) {
    const auto* factors = reinterpret_cast<const V*>(job.packed + right * job.depth * width);
    const Index end = width * (right < job.end_panel ? right + 1 : job.end_panel);
    for (Index row = job.first_panel * width; row < end; row += height) {
      if (row + height < end) fetch_ahead(sums.from(row + height, right * vectors), height);
      for (Index column = 0; column < vectors; column += columns) {
        multiply_blocks<height, columns, V, double>(
            {.left = {job.packed + row / width * job.depth * width + row % width, 1, width},
             .right = {factors + column, vectors},
             .result = sums.from(row, right * vectors + column),
             .rows = height,
             .depth = job.depth,
             .accumulate = true});
      }
    }
  }
}

}  // namespace pinn::detail
