#pragma once

#include <cstddef>

#include <pinn/detail/support/host_device.hpp>

namespace pinn::detail {

using Index = std::ptrdiff_t;

/// A view of a matrix.
template <class Element>
struct Strided {
  Element* data;
  Index row_stride;
  Index column_stride = 1;

  PINN_HOST_DEVICE Element& operator()(Index row, Index column) const {
    return data[row * row_stride + column * column_stride];
  }
  [[nodiscard]] PINN_HOST_DEVICE Strided from(Index row, Index column) const {
    return {&(*this)(row, column), row_stride, column_stride};
  }
};

}  // namespace pinn::detail
