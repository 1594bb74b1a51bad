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

  /// Records the user's functions anew, so it sees any change in the values that they capture, and
  /// plans again only then. Says whether it did. May throw `Uncovered`.
  bool refresh(const Request& request);

  [[nodiscard]] const Architecture& network() const { return network_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// For the derivatives of one residual, times the root of its weight.
  [[nodiscard]] const Plan& plan_for(int term);

 private:
  FNN fnn_;
  Equations equations_;
  Architecture network_;
  // What the plan was made from, and the plan.
  Formulas formulas_;
  std::vector<double> weights_;
  Plan plan_;
  std::map<int, Plan> plans_for_terms_;
};

}  // namespace pinn::detail
