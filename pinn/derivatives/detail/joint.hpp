// The interface of the engines that take all terms of a loss in one sweep.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <pinn/derivatives/detail/planning.hpp>

namespace pinn::detail {

/// The losses of several terms on one network, and the gradient of their sum.
struct JointRequest {
  struct Term {
    /// The engine that can run the term alone, and that keeps its plan.
    FusedEvaluator* engine;
    /// The request for the term alone, without `losses`. It has some points.
    Request request;
    /// The place of the term's first equation among the `losses`.
    int first_equation;

    [[nodiscard]] const Planning& planning() const { return engine->planning(); }
  };

  std::vector<Term> terms;
  Tensor parameters;
  /// These two outputs are overwritten.
  Tensor losses;
  Tensor gradient;
  /// Brings the plans of all terms up to date. It calls the user's code, and so must run on the
  /// caller's thread.
  std::function<void(const JointRequest&)> record;
};

class JointEvaluator {
 public:
  virtual ~JointEvaluator() = default;

  /// Does for all terms what `Evaluator::begin` does for one. Throws `Uncovered` if their plans do
  /// not suit this engine.
  [[nodiscard]] virtual std::shared_ptr<const CommandList> begin(const JointRequest& request) = 0;
};

}  // namespace pinn::detail
