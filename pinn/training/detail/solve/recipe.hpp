// What `solve` can afford: the optimisers, and how many points it looks at.
#pragma once

#include <cstdint>
#include <vector>

#include <pinn/training/detail/worker.hpp>
#include <pinn/training/solve.hpp>

namespace pinn::detail {

/// What one step of Gauss-Newton may take. The time is counted in operations, at a fixed rate, so
/// that choices do not depend on the machine or on the number of ranks.
struct Allowance {
  double operations = 0;
  double bytes = 0;

  /// Whether a step with `rows` residuals, of which `rows_on_autograd` run on autograd, fits the
  /// allowance.
  [[nodiscard]] bool covers(const FNN& network, double rows, double rows_on_autograd) const;
};

/// Collective. Returns the allowance for this time limit, with the memory of the rank that has
/// least.
[[nodiscard]] Allowance allowance_for(const Runtime& runtime, double time_limit);

/// Returns a rough count of the operations in one step of Gauss-Newton.
[[nodiscard]] double operations_of_step(const FNN& network, double rows);

/// The most points of one term that a step gains from.
[[nodiscard]] std::int64_t useful_points(const FNN& network);

/// Returns the number of residuals in one training step, over all replicas.
[[nodiscard]] double rows_of_step(const Loss& loss, bool only_on_autograd = false);

/// Chooses the optimisers: Gauss-Newton, unless a step of it takes too much time or memory.
[[nodiscard]] std::vector<Stage> stages_for(const Worker& worker, const Allowance& allowance);

}  // namespace pinn::detail
