// The Jacobian of a decomposed network, where a row is zero but for the patches over its point.
#pragma once

#include <cstdint>
#include <vector>

#include <pinn/tensor.hpp>

namespace pinn::detail {

/// The columns of a Jacobian for one patch's weights, or for the variables.
struct Strip {
  /// The index of the strip's first parameter.
  std::int64_t offset = 0;
  /// The indices of the rows in which the strip is not zero, in ascending order.
  std::vector<std::int64_t> rows;
  /// The derivatives (rows, parameters), in float64.
  Tensor values;
};

struct SparseRows {
  std::int64_t count = 0;
  std::vector<Strip> strips;

  /// Returns the rows that result from summing each `group` consecutive rows.
  [[nodiscard]] SparseRows summed(std::int64_t group) const;
  [[nodiscard]] Tensor times(const Tensor& by_parameter) const;
  /// The square of each row's norm.
  [[nodiscard]] Tensor squares() const;
};

/// A sparse Jacobian as consecutive blocks of rows.
using SparseJacobian = std::vector<SparseRows>;

}  // namespace pinn::detail
