// The derivatives of many residuals by the parameters, kept as the factors that a layer gives.
#pragma once

#include <cstdint>
#include <vector>

#include <pinn/tensor.hpp>

namespace pinn::detail {

/// The derivatives by a run of the parameters. For a matrix of weights, a row is the sum over the
/// channels c of left[c] ⊗ right[c]: the adjoints of the layer's outputs, and its inputs.
struct Piece {
  /// Of its first parameter.
  std::int64_t offset = 0;
  /// (rows, channels, outputs); without a `right`, the derivatives themselves (rows, size).
  Tensor left;
  /// (rows, channels, inputs)
  Tensor right;

  [[nodiscard]] std::int64_t size() const {
    return right.defined() ? left.size(2) * right.size(2) : left.size(1);
  }
};

/// Some rows of a Jacobian. Its pieces cover all parameters, in order.
struct Rows {
  std::vector<Piece> pieces;
  /// The number of points that a row sums. The channels of one point follow those of another.
  std::int64_t group = 1;

  [[nodiscard]] std::int64_t count() const { return pieces.front().left.size(0); }
  [[nodiscard]] Rows slice(std::int64_t begin, std::int64_t end) const;
  /// Each run of so many rows becomes one, their sum.
  [[nodiscard]] Rows summed(std::int64_t points) const;
  [[nodiscard]] Rows to(const at::TensorOptions& options) const;
  [[nodiscard]] Rows contiguous() const;

  /// Fills the first columns of a row-major matrix with as many rows. Both are in float64.
  void write(const Tensor& matrix) const;
  [[nodiscard]] Tensor times(const Tensor& by_parameter) const;
  /// Adds Jᵀ · `by_row` to `sum`.
  void add_transposed_times(const Tensor& by_row, const Tensor& sum) const;
  /// The square of each row's norm.
  [[nodiscard]] Tensor squares() const;
};

/// a · bᵀ, from the factors of rows whose pieces are the same runs of parameters.
[[nodiscard]] Tensor product_of(const Rows& a, const Rows& b);

/// Rows after rows, none of them empty.
using Jacobian = std::vector<Rows>;

}  // namespace pinn::detail
