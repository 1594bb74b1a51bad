#pragma once

#include <span>
#include <string_view>

#include <pinn/derivatives/detail/symbolic/graph.hpp>

namespace pinn::detail {

/// An elementwise ATen operator as a formula of its first `arity` arguments, tensors or numbers.
/// At a kink, its derivative is the one that LibTorch takes.
struct Elementwise {
  int arity;
  Expr (*formula)(std::span<const Expr> arguments);
};

/// Returns the operator with this name, such as "add", or null if there is none.
[[nodiscard]] const Elementwise* find_elementwise(std::string_view name);

}  // namespace pinn::detail
