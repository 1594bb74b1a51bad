#pragma once

#include <span>
#include <vector>

#include <pinn/derivatives/detail/symbolic/graph.hpp>

namespace pinn::detail {

/// The derivative of `f` along an axis, through the network. Throws `Uncovered` if that takes a
/// fifth derivative of the network.
[[nodiscard]] Expr total_derivative(Expr f, int axis);

/// The derivative of `f` by one leaf, with the other leaves held fixed.
[[nodiscard]] Expr partial_derivative(Expr f, Expr leaf);

/// Copies the formulas `roots` of `from` into `to`, working out their deferred derivatives.
[[nodiscard]] std::vector<Expr> worked_out(const Graph& from, std::span<const int> roots,
                                           Graph& to);

}  // namespace pinn::detail
