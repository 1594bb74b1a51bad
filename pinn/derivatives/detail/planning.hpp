#pragma once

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

  [[nodiscard]] const std::string& name() const { return equations_.name; }
  [[nodiscard]] const FNN& fnn() const { return fnn_; }
  /// The layers of the outline, which are those of a field that takes one sweep.
  [[nodiscard]] const Architecture& network() const { return network_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// A number that grows each time that the plan is made again.
  [[nodiscard]] std::int64_t revision() const { return revision_; }
  /// Returns a plan for each equation, which differentiates its residual times the square root of
  /// its weight. Seeded equations have one, which pulls back their seeds.
  [[nodiscard]] const std::vector<Plan>& plans_of_jacobian();

 private:
  FNN fnn_;
  Equations equations_;
  Architecture network_;
  // The formulas and loss weights from which the plans were made, and the plans.
  Formulas formulas_;
  std::vector<double> weights_;
  Plan plan_;
  std::vector<Plan> plans_of_jacobian_;
  std::int64_t revision_ = 0;
};

/// The base of the fused engine's forms, which all work from a plan.
class FusedEvaluator : public Evaluator {
 public:
  FusedEvaluator(FNN fnn, Equations equations) : planning_(std::move(fnn), std::move(equations)) {}

  /// The channels that the last evaluation carried.
  [[nodiscard]] const Channels& channels() const { return planning_.plan().channels; }
  [[nodiscard]] Planning& planning() { return planning_; }
  [[nodiscard]] const Planning& planning() const { return planning_; }

 private:
  Planning planning_;
};

}  // namespace pinn::detail
