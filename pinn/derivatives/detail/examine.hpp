// Finds out, before training, what a user's equations are and what can run them.
#pragma once

#include <optional>
#include <string>

#include <pinn/derivatives/detail/evaluator.hpp>

namespace pinn::detail {

/// A number that differs, by more than rounding explains, between different equations or points.
struct Signature {
  double value = 0;
  double tolerance = 0;
};

struct Findings {
  int equations = 0;
  Signature signature;
  /// Whether each point's residuals depend on that point alone, so that points can be split up.
  bool pointwise = false;
  /// Why the taylor engine cannot run them, going on from "it".
  std::optional<std::string> obstacle = "needs all of its points at once";
  /// Whether they are mostly products with large matrices, at which autograd is the faster.
  bool is_dense = false;
};

// Both put a small stand-in for the network inside the network's own transforms. They evaluate the
// equations at `points`, on the host and the autograd engine, and pass on what that throws.

[[nodiscard]] int count_equations(const FNN& fnn, const Equations& equations, const Tensor& points);
[[nodiscard]] Findings examine(const FNN& fnn, const Equations& equations, const Tensor& points,
                               const DeviceContext& device_context);

/// The form of the taylor engine that suits the member's device.
[[nodiscard]] std::unique_ptr<Evaluator> taylor_evaluator(const FNN& fnn,
                                                          const Equations& equations,
                                                          const DeviceContext& device_context,
                                                          int threads);

}  // namespace pinn::detail
