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

  /// Whether it covers a step with this many residuals, of which some are on autograd.
  [[nodiscard]] bool covers(const FNN& network, double rows, double rows_on_autograd) const;
};

/// Collective. The bytes are those of the rank that has the fewest.
[[nodiscard]] Allowance allowance_for(const Runtime& runtime, double time_limit);

/// A rough count for one step of Gauss-Newton.
[[nodiscard]] double operations_of_step(const FNN& network, double rows);

/// The most points of one term that a step gains from.
[[nodiscard]] std::int64_t useful_points(const FNN& network);

/// The residuals of one training step.
[[nodiscard]] double rows_of_step(const Loss& loss, bool only_on_autograd = false);

/// Gauss-Newton, unless a step of it is too long or too large.
[[nodiscard]] std::vector<Stage> stages_for(const Worker& worker, const Allowance& allowance);

}  // namespace pinn::detail
