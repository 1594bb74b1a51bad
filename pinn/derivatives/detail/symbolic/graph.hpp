// Scalar formulas of one point's coordinates and of the network's outputs there.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include <pinn/derivatives/detail/symbolic/operation.hpp>

namespace pinn::detail {

class Graph;

/// A node of a graph, with arithmetic that adds nodes to it.
struct Expr {
  Graph* graph = nullptr;
  int id = none;

  [[nodiscard]] Node node() const;
  /// Whether this is the constant `value`.
  [[nodiscard]] bool is(double value) const;
  /// The constant `value`, in the same graph.
  [[nodiscard]] Expr like(double value) const;
  friend bool operator==(Expr, Expr) = default;
};

/// Constants compare by their bits, so a NaN equals itself.
[[nodiscard]] bool operator==(const Node& a, const Node& b);

/// Holds each distinct node once, so that two formulas built alike have the same number.
class Graph {
 public:
  /// Returns the node equal to `node`, adding it if it is new. Throws `Uncovered` past 200,000
  /// nodes.
  Expr insert(const Node& node);
  Expr constant(double value) { return insert({.op = Op::constant, .value = value}); }
  Expr coordinate(int axis) { return insert(indexed(Op::coordinate, axis)); }
  Expr variable(int number) { return insert(indexed(Op::variable, number)); }
  Expr output(int index) { return insert(indexed(Op::jet, index)); }

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  /// The nodes that `roots` are made of, operands first.
  [[nodiscard]] std::vector<int> needed_for(std::span<const int> roots) const;

 private:
  struct Hash {
    std::size_t operator()(const Node& node) const;
  };

  std::vector<Node> nodes_;
  std::unordered_map<Node, int, Hash> numbers_;
};

/// Applies `op`, dropping zeros and ones and folding arithmetic on constants.
[[nodiscard]] Expr apply(Op op, Expr a, Expr b = {}, Expr c = {});
/// The derivative of `f` along `axis`, to be worked out later.
[[nodiscard]] Expr deferred_derivative(Expr f, int axis);
[[nodiscard]] Expr pow(Expr base, Expr exponent);

inline Expr operator+(Expr a, Expr b) { return apply(Op::add, a, b); }
inline Expr operator-(Expr a, Expr b) { return apply(Op::subtract, a, b); }
inline Expr operator*(Expr a, Expr b) { return apply(Op::multiply, a, b); }
inline Expr operator/(Expr a, Expr b) { return apply(Op::divide, a, b); }
inline Expr operator+(double a, Expr b) { return b.like(a) + b; }
inline Expr operator-(double a, Expr b) { return b.like(a) - b; }
inline Expr operator*(double a, Expr b) { return b.like(a) * b; }
inline Expr operator/(double a, Expr b) { return b.like(a) / b; }
inline Expr operator-(Expr a) { return -1.0 * a; }
inline Expr less(Expr a, Expr b) { return apply(Op::less, a, b); }
inline Expr equal(Expr a, Expr b) { return apply(Op::equal, a, b); }
inline Expr select(Expr condition, Expr a, Expr b) { return apply(Op::select, condition, a, b); }

}  // namespace pinn::detail
