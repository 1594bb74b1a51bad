#pragma once

#include <span>
#include <vector>

#include <pinn/derivatives/detail/symbolic/graph.hpp>
#include <pinn/derivatives/detail/symbolic/plan.hpp>

namespace pinn::detail {

/// The user's functions as they were recorded: the network's inputs, and the residuals.
struct Formulas {
  Graph graph;
  std::vector<int> inputs;
  std::vector<int> residuals;
  /// The number of trained variables.
  int variables = 0;

  friend bool operator==(const Formulas& a, const Formulas& b) {
    return a.graph.nodes() == b.graph.nodes() && a.inputs == b.inputs && a.residuals == b.residuals;
  }
};

/// Plans the loss Σ weights[t] · residuals[t]², for a network with this many `outputs`. It carries
/// only the derivatives that the residuals use, and second derivatives that provably enter only
/// through their sum, as in a Laplacian, share one channel. May throw `Uncovered`.
[[nodiscard]] Plan make_plan(const Formulas& formulas, int outputs,
                             std::span<const double> weights);
/// Plans the channels that `make_plan` does, but the backward pass differentiates the residual
/// `term` times `factor` in place of the loss.
[[nodiscard]] Plan make_plan_for(const Formulas& formulas, int outputs, int term, double factor);
/// Plans a backward pass whose seeds are data: the adjoint of residual t is column `first_column` +
/// t of the point's row.
[[nodiscard]] Plan make_plan_from_data(const Formulas& formulas, int outputs, int first_column);

}  // namespace pinn::detail
