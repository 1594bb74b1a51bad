#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include <pinn/derivatives/detail/symbolic/graph.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>

namespace pinn::detail {
namespace {

constexpr std::size_t most_nodes = 200'000;

std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

std::optional<Expr> folded(Op op, Expr a, Expr b) {
  if (b.id == none || a.node().op != Op::constant || b.node().op != Op::constant) return {};
  const double x = a.node().value;
  const double y = b.node().value;
  if (op == Op::add) return a.like(x + y);
  if (op == Op::subtract) return a.like(x - y);
  if (op == Op::multiply) return a.like(x * y);
  if (op == Op::divide) return a.like(x / y);
  return {};
}

std::optional<Expr> shortened(Op op, Expr a, Expr b, Expr c) {
  if (op == Op::add && a.is(0)) return b;
  if ((op == Op::add || op == Op::subtract) && b.is(0)) return a;
  if (op == Op::multiply && (a.is(1) || b.is(0))) return b;
  if ((op == Op::multiply || op == Op::divide) && (a.is(0) || b.is(1))) return a;
  if (op == Op::select && b == c) return b;
  return {};
}

Expr whole_power(Expr base, unsigned exponent) {
  Expr product = base.like(1);
  for (; exponent > 0; exponent /= 2, base = base * base) {
    if (exponent % 2 == 1) product = product * base;
  }
  return product;
}

}  // namespace

Node Expr::node() const { return graph->nodes()[id]; }

bool Expr::is(double value) const { return node().op == Op::constant && node().value == value; }

Expr Expr::like(double value) const { return graph->constant(value); }

bool operator==(const Node& a, const Node& b) {
  return a.op == b.op && a.operands == b.operands && a.indices == b.indices &&
         bits_of(a.value) == bits_of(b.value);
}

std::size_t Graph::Hash::operator()(const Node& node) const {
  std::uint64_t hash = bits_of(node.value) + static_cast<std::uint64_t>(node.op);
  for (const int part : node.operands) hash = hash * 1'000'003 + part;
  for (const int part : node.indices) hash = hash * 1'000'003 + part;
  return hash;
}

Expr Graph::insert(const Node& node) {
  if (nodes_.size() == most_nodes) throw Uncovered("takes more than 200,000 operations a point");
  const auto [entry, is_new] = numbers_.try_emplace(node, static_cast<int>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  return {.graph = this, .id = entry->second};
}

std::vector<int> Graph::needed_for(std::span<const int> roots) const {
  std::vector<bool> needed(roots.empty() ? 0 : std::ranges::max(roots) + 1);
  for (const int root : roots) needed[root] = true;
  std::vector<int> ids;
  for (int id = static_cast<int>(needed.size()) - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    ids.push_back(id);
    for (const int operand : nodes_[id].operands) {
      if (operand != none) needed[operand] = true;
    }
  }
  return {ids.rbegin(), ids.rend()};
}

Expr apply(Op op, Expr a, Expr b, Expr c) {
  if (const auto constant = folded(op, a, b)) return *constant;
  if (const auto shorter = shortened(op, a, b, c)) return *shorter;
  if ((op == Op::add || op == Op::multiply) && b.id < a.id) std::swap(a, b);
  return a.graph->insert({.op = op, .operands = {a.id, b.id, c.id}});
}

Expr deferred_derivative(Expr f, int axis) {
  Node node = indexed(Op::derivative, axis);
  node.operands[0] = f.id;
  return f.graph->insert(node);
}

Expr pow(Expr base, Expr exponent) {
  if (exponent.is(0.5)) return apply(Op::sqrt, base);
  const double n = exponent.node().value;
  if (!exponent.is(std::round(n)) || std::abs(n) > 64) return apply(Op::pow, base, exponent);
  const Expr power = whole_power(base, static_cast<unsigned>(std::abs(n)));
  return n < 0 ? 1.0 / power : power;
}

}  // namespace pinn::detail
