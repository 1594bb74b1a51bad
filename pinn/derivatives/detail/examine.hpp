// Finds out, before training, what a user's equations are and what can run them.
#pragma once

#include <optional>
#include <string>

#include <pinn/derivatives/detail/evaluator.hpp>

namespace pinn::detail {

struct Findings {
  int equations = 0;
  /// Whether each point's residuals depend on that point alone, so that points can be split up.
  bool pointwise = false;
  /// Why the taylor engine cannot run them, going on from "it".
  std::optional<std::string> obstacle = "needs all of its points at once";
};

// Both put a small stand-in for the network inside the network's own transforms. They evaluate the
// equations at `points` on the autograd engine, and pass on what that throws.

[[nodiscard]] int count_equations(const FNN& fnn, const Equations& equations, const Tensor& points);
[[nodiscard]] Findings examine(const FNN& fnn, const Equations& equations, const Tensor& points);

}  // namespace pinn::detail
