// The Jacobian of a decomposed network, where a row is zero but for the patches over its point.
#pragma once

#include <cstdint>
#include <vector>

#include <pinn/tensor.hpp>

namespace pinn::detail {

/// The derivatives by one patch's weights, or by the variables.
struct Strip {
  /// Of its first parameter.
  std::int64_t offset = 0;
  /// The numbers of the rows where they are not zero, in order.
  std::vector<std::int64_t> rows;
  /// (rows, parameters), in float64.
  Tensor values;
};

struct SparseRows {
  std::int64_t count = 0;
  std::vector<Strip> strips;

  /// Each `group` rows in turn become one, their sum.
  [[nodiscard]] SparseRows summed(std::int64_t group) const;
  [[nodiscard]] Tensor times(const Tensor& by_parameter) const;
  /// The square of each row's norm.
  [[nodiscard]] Tensor squares() const;
};

/// Rows after rows.
using SparseJacobian = std::vector<SparseRows>;

}  // namespace pinn::detail
