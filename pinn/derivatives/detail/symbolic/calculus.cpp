#include <algorithm>
#include <array>
#include <functional>
#include <numbers>
#include <stdexcept>

#include <pinn/derivatives/detail/symbolic/calculus.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>

namespace pinn::detail {
namespace {

using Operands = std::array<Expr, 3>;

bool is_leaf(const Node& node) { return node.operands[0] == none; }

/// The entries of `table` for the operands of `node`.
Operands look_up(const Node& node, const std::vector<Expr>& table) {
  Operands found;
  std::ranges::transform(node.operands, found.begin(),
                         [&](int id) { return id == none ? Expr{} : table[id]; });
  return found;
}

/// Returns `slope`, or 0 where both `edge` and the operand's `change` are 0. The derivative is
/// infinite where `edge` is 0, but an operand that rests there, as a clamped one does, passes on no
/// change.
Expr unless_resting(Expr edge, Expr change, Expr slope) {
  if (change.node().op == Op::constant) return slope;
  const Expr zero = edge.like(0);
  return select(equal(edge, zero) * equal(change, zero), zero, slope);
}

Expr power_rule(Expr f, Expr a, Expr b, Expr da, Expr db) {
  const Expr logarithm = apply(Op::log, a + equal(a, a.like(0)));
  return unless_resting(a, da, b * pow(a, -1.0 + b) * da) + f * logarithm * db;
}

/// Returns the derivative of `f`, given the derivatives of its operands.
Expr chain_rule(Expr f, const Operands& changes) {
  const Node node = f.node();
  const Expr a{.graph = f.graph, .id = node.operands[0]};
  const Expr b{.graph = f.graph, .id = node.operands[1]};
  const auto [da, db, dc] = changes;
  // clang-format off
  switch (node.op) {
    case Op::sin:      return apply(Op::cos, a) * da;
    case Op::cos:      return -apply(Op::sin, a) * da;
    case Op::asin:     return unless_resting(1.0 - a * a, da, da / apply(Op::sqrt, 1.0 - a * a));
    case Op::atan:     return da / (1.0 + a * a);
    case Op::sinh:     return apply(Op::cosh, a) * da;
    case Op::cosh:     return apply(Op::sinh, a) * da;
    case Op::tanh:     return (1.0 - f * f) * da;
    case Op::sigmoid:  return f * (1.0 - f) * da;
    case Op::exp:      return f * da;
    case Op::expm1:    return (1.0 + f) * da;
    case Op::log:      return da / a;
    case Op::log1p:    return da / (1.0 + a);
    case Op::sqrt:     return unless_resting(a, da, 0.5 * da / f);
    case Op::erf:      return 2 * std::numbers::inv_sqrtpi * apply(Op::exp, -(a * a)) * da;
    case Op::add:      return da + db;
    case Op::subtract: return da - db;
    case Op::multiply: return da * b + a * db;
    case Op::divide:   return (da - f * db) / b;
    case Op::pow:      return power_rule(f, a, b, da, db);
    case Op::atan2:    return (b * da - a * db) / (a * a + b * b);
    case Op::select:   return select(a, db, dc);
    case Op::floor: case Op::less: case Op::equal: return f.like(0);
    case Op::constant: case Op::coordinate: case Op::variable: case Op::jet: case Op::derivative: break;
  }
  // clang-format on
  throw std::logic_error("the chain rule needs an operation");
}

/// Differentiates `f` in forward mode, given a function for the derivative of each leaf.
template <class ChangeOfLeaf>
Expr differentiate(Expr f, const ChangeOfLeaf& change_of_leaf) {
  std::vector<Expr> changes(f.id + 1);
  for (const int id : f.graph->needed_for({&f.id, 1})) {
    const Expr part{.graph = f.graph, .id = id};
    changes[id] = is_leaf(part.node()) ? change_of_leaf(part)
                                       : chain_rule(part, look_up(part.node(), changes));
  }
  return changes[f.id];
}

Node one_order_higher(Node jet, int axis) {
  if (jet.indices.back() != none) throw Uncovered("takes a fifth derivative");
  jet.indices.back() = axis;
  std::ranges::sort(std::span(jet.indices).subspan(1), std::greater());
  return jet;
}

}  // namespace

Expr total_derivative(Expr f, int axis) {
  return differentiate(f, [axis](Expr leaf) {
    const Node node = leaf.node();
    if (node.op == Op::jet) return leaf.graph->insert(one_order_higher(node, axis));
    return leaf.like(node.op == Op::coordinate && node.indices[0] == axis ? 1 : 0);
  });
}

Expr partial_derivative(Expr f, Expr leaf) {
  return differentiate(f, [leaf](Expr other) { return leaf.like(other == leaf ? 1 : 0); });
}

std::vector<Expr> worked_out(const Graph& from, std::span<const int> roots, Graph& to) {
  std::vector<Expr> copies(from.nodes().size());
  for (const int id : from.needed_for(roots)) {
    const Node& node = from.nodes()[id];
    const auto [a, b, c] = look_up(node, copies);
    if (node.op == Op::derivative) {
      copies[id] = total_derivative(a, node.indices[0]);
    } else {
      copies[id] = is_leaf(node) ? to.insert(node) : apply(node.op, a, b, c);
    }
  }
  std::vector<Expr> results;
  for (const int root : roots) results.push_back(copies[root]);
  return results;
}

}  // namespace pinn::detail
