// The matrix product that the threads of a block compute together.
#pragma once

#include <array>

#include <pinn/derivatives/detail/layerwise/lane.hpp>
#include <pinn/detail/support/thread_block.hpp>

namespace pinn::detail {

/// A view of a matrix that is small enough for 32-bit indices, which are faster on a GPU.
template <class Element>
struct SmallMatrix {
  Element* data;
  int rows;
  int columns;
  int row_stride;
  int column_stride = 1;

  PINN_HOST_DEVICE Element& operator()(int row, int column) const {
    return data[row * row_stride + column * column_stride];
  }
  [[nodiscard]] PINN_HOST_DEVICE SmallMatrix transposed() const {
    return {data, columns, rows, column_stride, row_stride};
  }
  [[nodiscard]] PINN_HOST_DEVICE SmallMatrix some_rows(std::ptrdiff_t first,
                                                       std::ptrdiff_t count) const {
    return {data + first * row_stride, static_cast<int>(count), columns, row_stride, column_stride};
  }
};

/// result = left · right, or result += left · right.
template <class T>
struct BlockProduct {
  SmallMatrix<Lane<T>> result;
  SmallMatrix<Lane<T>> left;
  SmallMatrix<Lane<T>> right;
  bool accumulate = false;

  /// Takes the largest squares of which there are enough for a third of the threads.
  PINN_HOST_DEVICE void operator()(const ThreadBlock& block) const {
    const int entries = 3 * result.rows * result.columns;
    if (entries >= 16 * block.threads) return in_squares<4>(block);
    if (entries >= 4 * block.threads) return in_squares<2>(block);
    in_squares<1>(block);
  }

 private:
  /// A thread keeps the sums of `Side` rows and columns in its registers. Those are spread evenly
  /// over the result, so that neighbouring threads read neighbouring numbers.
  template <int Side>
  PINN_HOST_DEVICE void in_squares(const ThreadBlock& block) const {
    const int down = (result.rows + Side - 1) / Side;
    const int across = (result.columns + Side - 1) / Side;
    block.share(down * across, [&](int square) {
      const auto row = [&](int i) { return square / across + i * down; };
      const auto column = [&](int j) { return square % across + j * across; };
      std::array<std::array<Lane<T>, Side>, Side> sums{};
      for (int k = 0; k < left.columns; ++k) {
        // Rows and columns past the end repeat the first, and are not stored.
        for (int i = 0; i < Side; ++i) {
          const Lane<T> factor = left(row(i) < result.rows ? row(i) : 0, k);
          for (int j = 0; j < Side; ++j) {
            sums[i][j] += factor * right(k, column(j) < result.columns ? column(j) : 0);
          }
        }
      }
      for (int i = 0; i < Side; ++i) {
        for (int j = 0; j < Side; ++j) store(row(i), column(j), sums[i][j]);
      }
    });
  }

  PINN_HOST_DEVICE void store(int row, int column, Lane<T> sum) const {
    if (row >= result.rows || column >= result.columns) return;
    result(row, column) = accumulate ? result(row, column) + sum : sum;
  }
};

}  // namespace pinn::detail
