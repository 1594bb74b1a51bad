// Finds out, before training, what a user's equations are and what can run them.
#pragma once

#include <optional>
#include <string>

#include <pinn/derivatives/detail/evaluator.hpp>

namespace pinn::detail {

/// Tries equations with a small stand-in for the network, inside the network's own transforms.
class Examination {
 public:
  /// Evaluates the equations at `points` on the autograd engine, and passes on what they throw.
  Examination(const FNN& fnn, Equations equations, Tensor points);

  /// How many equations there are.
  [[nodiscard]] int count() const { return equations_.count; }
  /// Whether each point's residuals depend on that point alone, so that points can be split up.
  [[nodiscard]] bool is_pointwise() const;
  /// Why the taylor engine cannot run them, going on from "it"; nothing if it agrees with autograd.
  [[nodiscard]] std::optional<std::string> taylor_obstacle() const;

 private:
  struct Outcome {
    Tensor residuals;
    Tensor gradient;
  };

  [[nodiscard]] Outcome run(Evaluator& evaluator, const Tensor& parameters, const Tensor& x) const;
  [[nodiscard]] Outcome run_autograd(const Tensor& parameters, const Tensor& x) const;
  [[nodiscard]] bool points_interact() const;

  FNN fnn_;
  Equations equations_;
  Tensor points_;
  Tensor parameters_;
  Outcome reference_;
  /// With every input a few roundings off, which shows how much agreement can be asked for.
  Outcome perturbed_;
};

}  // namespace pinn::detail
