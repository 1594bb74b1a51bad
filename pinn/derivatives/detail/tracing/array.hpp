// Arrays of formulas, with just enough of a tensor's algebra.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include <pinn/derivatives/detail/symbolic/graph.hpp>

namespace pinn::detail {

using Sizes = std::vector<std::int64_t>;

/// The `point` of a cell whose value depends on more than one point.
inline constexpr int several = std::numeric_limits<int>::max();

/// A formula, and the point that it is taken at: `none` for a constant.
struct Cell {
  Expr value;
  int point = none;
  /// Whether part of the formula has been through `detach`, so that its derivative is not
  /// autograd's.
  bool is_detached = false;
};

/// A row-major array of formulas. A missing argument is an array of no dimensions with an empty
/// cell.
struct Array {
  Sizes sizes;
  std::vector<Cell> cells{Cell{}};
};

/// Returns the storage offset of each element of a strided array, in row-major order. Throws
/// `Uncovered` past a million elements.
[[nodiscard]] std::vector<std::int64_t> offsets_of(std::span<const std::int64_t> sizes,
                                                   std::span<const std::int64_t> strides);

[[nodiscard]] Array broadcast(const Array& array, const Sizes& sizes);

using ScalarFunction = std::function<Expr(std::span<const Expr>)>;

/// Applies `function` to matching elements of the broadcast `operands`.
[[nodiscard]] Array map(std::span<const Array> operands, const ScalarFunction& function);
/// Applies `function` to each group of elements that differ only along `axes`, which may count
/// from the end. No axes means all. Those axes keep size 1.
[[nodiscard]] Array reduce(const Array& array, const Sizes& axes, const ScalarFunction& function);

}  // namespace pinn::detail
