#pragma once

#include <array>
#include <cstdint>

namespace pinn::detail {

enum class Op : std::uint8_t {
  // No operands.
  constant,
  coordinate,  ///< a coordinate of the point; `indices` starts with the axis
  variable,    ///< a trained coefficient; `indices` starts with its number
  jet,         ///< a network output or its derivative; `indices` is {output, axes, highest first}
  // One operand.
  derivative,  ///< a deferred derivative; `indices` starts with the axis
  sin,
  cos,
  asin,
  atan,
  sinh,
  cosh,
  tanh,
  sigmoid,
  exp,
  expm1,
  log,
  log1p,
  sqrt,
  erf,
  floor,
  // Two operands. Comparisons give 0 or 1.
  add,
  subtract,
  multiply,
  divide,
  pow,
  atan2,
  less,
  equal,
  // Three operands: the second where the first is not 0, and elsewhere the third.
  select
};

/// Marks an absent operand or index.
inline constexpr int none = -1;

/// The highest order of a derivative of the network.
inline constexpr int highest_order = 4;

/// One scalar operation at one point. Its operands are earlier nodes, by number.
struct Node {
  Op op = Op::constant;
  std::array<int, 3> operands{none, none, none};
  std::array<int, 1 + highest_order> indices{none, none, none, none, none};
  double value = 0;
};

[[nodiscard]] constexpr Node indexed(Op op, int index) {
  Node node{.op = op};
  node.indices[0] = index;
  return node;
}

}  // namespace pinn::detail
