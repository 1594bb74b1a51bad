#pragma once

#include <map>
#include <vector>

#include <pinn/derivatives/detail/evaluator.hpp>
#include <pinn/derivatives/detail/symbolic/planner.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// The taylor engine's plan for one set of equations, on any device.
class Planning {
 public:
  Planning(FNN fnn, Equations equations);

  /// Records the user's functions again, to see any change in the values that they capture, and
  /// plans again only if the formulas or the loss weights have changed. Returns whether it planned
  /// again. May throw `Uncovered`.
  bool refresh(const Request& request);

  [[nodiscard]] const Architecture& network() const { return network_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// Returns the plan that differentiates one residual, times the square root of its weight.
  [[nodiscard]] const Plan& plan_for(int term);

 private:
  FNN fnn_;
  Equations equations_;
  Architecture network_;
  // The formulas and loss weights from which the plans were made, and the plans.
  Formulas formulas_;
  std::vector<double> weights_;
  Plan plan_;
  std::map<int, Plan> plans_for_terms_;
};

}  // namespace pinn::detail
