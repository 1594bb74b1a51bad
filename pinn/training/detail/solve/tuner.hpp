#pragma once

#include <memory>
#include <optional>

#include <pinn/training/detail/solve/estimate.hpp>
#include <pinn/training/detail/solve/recipe.hpp>

namespace pinn::detail {

/// One replica's part of `solve`: it keeps the worker's steps free of units, and judges weights on
/// points that training never uses. Its calls are collective, and return the same on all replicas.
///
/// The "held-out loss" here has the weights that the steps have, and so no units.
class Tuner {
 public:
  /// Without `scales` it guesses them. Unless it `balances`, the terms keep the user's weights.
  Tuner(Worker& worker, bool balances, const Allowance& allowance, std::optional<Scales> scales);

  [[nodiscard]] const Scales& scales() const { return scales_; }
  /// Follows the present solution's scales, which may fall to `least_share` of what they were.
  /// Unless the optimiser is `memoryless`, only a large change is taken, and restarts it.
  void rescale(double least_share, bool memoryless);

  /// Corrects a guess of the scales by solving the equations as they are linearised about a new
  /// network, whose weights it leaves. Says whether the scales have settled.
  [[nodiscard]] bool refine_guess();

  /// Whether it knows how to give the network new weights.
  [[nodiscard]] bool can_start() const { return frame_.outputs() > 0; }
  /// Gives it those, with a first layer of the scale `detail`. The variables stay.
  void start(double detail);
  /// While it holds them, steps move only the weights.
  void hold_variables(bool holds);

  /// Some parameters, with the mean magnitudes of their residuals on the held-out points. The error
  /// follows those more closely than it does a spike beside a corner.
  struct Candidate {
    Tensor parameters;
    ByEquation residuals;
    std::int64_t step = 0;
  };
  [[nodiscard]] Candidate present();
  /// The same parameters, with the residuals that they have now.
  [[nodiscard]] Candidate judged_anew(Candidate candidate);
  /// Infinite if it is not finite.
  [[nodiscard]] double loss_of(const Candidate& candidate) const;
  /// The held-out loss with the user's weights alone.
  [[nodiscard]] double users_loss_of(const Candidate& candidate) const;
  /// The held-out loss of the physics alone, with weights that are free of units in any case.
  [[nodiscard]] double balanced_loss_of(const Candidate& candidate) const;
  /// The present ratio of the held-out loss to the training loss, without observations.
  [[nodiscard]] double overfit();

  /// Of the present parameters.
  [[nodiscard]] Estimate estimate();
  /// About how many operations that takes.
  [[nodiscard]] double operations_of_estimate() const;

 private:
  [[nodiscard]] ByEquation users_weights() const;
  [[nodiscard]] ByEquation balanced_factors() const;
  [[nodiscard]] ByEquation step_weights() const;
  /// The points of each term for the linearised equations; 0 if too few can be afforded.
  [[nodiscard]] std::int64_t linearised_points() const;
  /// With `density` rows or more for each weight. It is empty if that cannot be afforded.
  [[nodiscard]] std::optional<Sample> sample_to_linearise(std::int64_t density);
  [[nodiscard]] ByEquation balanced_weights() const;
  void apply();

  Worker& worker_;
  bool balances_;
  Allowance allowance_;
  NetworkFrame frame_;
  Sample few_;
  Sample held_out_;
  ScaleFinder finder_;
  /// What each term weighs beside an equation, once both have the size 1.
  ByEquation importance_;
  Scales scales_;
  /// The means that the last `refine_guess` aimed at.
  Eigen::ArrayXd aim_;
  /// A further factor for observations, which is small if they are noisy.
  double trust_ = 1;
  /// The lowest sum so far of the squared relative residuals of all terms but observations.
  double least_physics_ = 1;
  bool holds_variables_ = false;
};

}  // namespace pinn::detail
