// The fused engine: jets go forward through the network and their adjoints come back.
#pragma once

#include <optional>
#include <vector>

#include <pinn/derivatives/detail/evaluator.hpp>
#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/derivatives/detail/symbolic/planner.hpp>

namespace pinn::detail {

/// Records the user's functions anew at each evaluation, so it sees any change in the values that
/// they capture, and plans again only then. `evaluate` may throw `Uncovered`.
///
/// Results repeat bit for bit with the same kernel and the same number of threads.
class TaylorEvaluator final : public Evaluator {
 public:
  TaylorEvaluator(FNN fnn, Equations equations, int threads,
                  const Kernel& kernel = chosen_kernel());

  std::vector<double> evaluate(const Request& request) override;

  /// Of the last evaluation.
  [[nodiscard]] const Channels& channels() const { return plan_.channels; }

 private:
  struct Worker {
    Tensor workspace;
    /// The first worker adds straight to the request's gradient, and has none.
    Tensor gradient;
    std::vector<double> squares;
  };

  void prepare(const Request& request);
  void allocate(const Request& request);
  template <class T>
  void sweep(const Request& request, int threads);

  FNN fnn_;
  Equations equations_;
  Architecture network_;
  const Kernel& kernel_;
  std::vector<Worker> workers_;

  // What the plan was made from, and the plan.
  Formulas formulas_;
  std::vector<double> weights_;
  std::optional<at::ScalarType> dtype_;
  Plan plan_;
  Layout layout_;
};

}  // namespace pinn::detail
