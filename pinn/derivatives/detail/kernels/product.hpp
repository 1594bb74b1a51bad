// The register-blocked matrix product behind all three products of a layer.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include <pinn/derivatives/detail/kernels/strided.hpp>

namespace pinn::detail {

/// result = left · right, or result += left · right. `right` and `result` hold vectors; `left`
/// holds scalars, or vectors to be multiplied lane by lane.
template <class V, class Left>
struct Product {
  Strided<const Left> left;
  Strided<const V> right;
  Strided<V> result;
  Index rows, columns, depth;
  bool accumulate = false;
};

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int vector_registers = 32;
#else
constexpr int vector_registers = 16;
#endif

constexpr int widest_block = vector_registers == 32 ? 5 : 3;

/// Returns the most rows, up to 8, of a block whose sums fit in the registers beside one row of
/// `right` and one element of `left`.
constexpr int tallest_block(int columns) {
  const int fitting = (vector_registers - 1 - columns) / columns;
  return fitting < 8 ? fitting : 8;
}

/// Computes the whole product, for a result that is `Columns` wide and a multiple of `Rows` high.
template <int Rows, int Columns, class V, class Left>
void multiply_blocks(const Product<V, Left>& product) {
  Product<V, Left> p = product;  // a copy that stores cannot alias
  if constexpr (!std::is_same_v<Left, V>) p.right.column_stride = 1;  // a constant frees registers
  for (Index top = 0; top < p.rows; top += Rows) {
    std::array<std::array<V, Columns>, Rows> sums;
    V* const corner = &p.result(top, 0);
#pragma GCC unroll 32
    for (int i = 0; i < Rows * Columns; ++i) {
      sums[i / Columns][i % Columns] =
          p.accumulate ? corner[i / Columns * p.result.row_stride + i % Columns] : V(0);
    }
#pragma GCC unroll 2
    for (Index k = 0; k < p.depth; ++k) {
      std::array<V, Columns> right;
#pragma GCC unroll 8
      for (int j = 0; j < Columns; ++j) right[j] = p.right(k, j);
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i) {
        const V left(p.left(top + i, k));
#pragma GCC unroll 8
        for (int j = 0; j < Columns; ++j) sums[i][j] = fma(left, right[j], sums[i][j]);
      }
    }
#pragma GCC unroll 32
    for (int i = 0; i < Rows * Columns; ++i) {
      corner[i / Columns * p.result.row_stride + i % Columns] = sums[i / Columns][i % Columns];
    }
  }
}

/// Calls `function` with `size`, from 1 to `Most`, as a compile-time constant.
template <int Most, class Function>
void with_constant(Index size, const Function& function) {
  if (size == Most) return function(std::integral_constant<int, Most>{});
  if constexpr (Most > 1) with_constant<Most - 1>(size, function);
}

/// Cuts `total` into the fewest pieces of at most `Most`, as even as can be. Calls
/// `run(start, length, size)` for each of the one or two contiguous ranges of equal pieces.
template <int Most, class Run>
void cut_evenly(Index total, const Run& run) {
  const Index pieces = (total + Most - 1) / Most;
  const Index size = total / pieces;
  const Index in_longer = total % pieces * (size + 1);
  if (in_longer > 0) with_constant<Most>(size + 1, [&](auto longer) { run(0, in_longer, longer); });
  with_constant<Most>(size, [&](auto shorter) { run(in_longer, total - in_longer, shorter); });
}

/// Computes a product of any shape. The columns of `result` must be adjacent in memory, and those
/// of `right` too if `left` holds scalars.
template <class V, class Left>
void multiply(const Product<V, Left>& p) {
  cut_evenly<widest_block>(p.columns, [&](Index first, Index length, auto width) {
    constexpr int columns = decltype(width)::value;
    for (Index column = first; column < first + length; column += columns) {
      cut_evenly<tallest_block(columns)>(p.rows, [&](Index row, Index rows, auto height) {
        multiply_blocks<decltype(height)::value, columns, V, Left>(
            {p.left.from(row, 0), p.right.from(0, column), p.result.from(row, column), rows,
             columns, p.depth, p.accumulate});
      });
    }
  });
}

/// Interleaves the lower (`Half` 0) or upper (`Half` 1) lanes of two vectors.
template <std::size_t Half, class V, std::size_t... Lane>
V interleave(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(a.data, b.data,
                                 (Half * V::size / 2 + Lane / 2 + Lane % 2 * V::size)...);
}

/// The sum of the lanes.
template <class V>
typename V::value_type total(V vector) {
  constexpr std::make_index_sequence<V::size> lanes;
#pragma GCC unroll 4
  for (std::size_t pass = 1; pass < V::size; pass *= 2) {
    vector = interleave<0>(vector, vector, lanes) + interleave<1>(vector, vector, lanes);
  }
  return vector.data[0];
}

/// Transposes the square of scalars in `V::size` vectors.
template <class V>
void transpose_square(const V* from, Index from_stride, V* to, Index to_stride) {
  constexpr Index size = V::size;
  constexpr std::make_index_sequence<V::size> lanes;
  std::array<V, size> rows;
#pragma GCC unroll 16
  for (Index i = 0; i < size; ++i) rows[i] = from[i * from_stride];
#pragma GCC unroll 4
  for (Index pass = 1; pass < size; pass *= 2) {
    const std::array<V, size> before = rows;
#pragma GCC unroll 8
    for (Index i = 0; i < size / 2; ++i) {
      rows[2 * i] = interleave<0>(before[i], before[i + size / 2], lanes);
      rows[2 * i + 1] = interleave<1>(before[i], before[i + size / 2], lanes);
    }
  }
#pragma GCC unroll 16
  for (Index i = 0; i < size; ++i) to[i * to_stride] = rows[i];
}

}  // namespace pinn::detail
