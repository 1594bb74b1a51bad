#pragma once

#include <memory>

#include <pinn/optim/detail/normal_equations.hpp>
#include <pinn/training/detail/solve/network_frame.hpp>
#include <pinn/training/detail/solve/sample.hpp>

namespace pinn::detail {

/// Below this relative damping, the normal equations are lost in rounding.
inline constexpr double least_damping = 1e-14;

/// The equations and conditions at a sample, linearised about some parameters of a replica, as a
/// least-squares problem. Its solutions are directions in the space of the parameters, in float64.
/// All calls but the two for changes of the residuals are collective.
class Linearisation {
 public:
  Linearisation(const Replica& replica, const Tensor& parameters, Sample& sample,
                const ByEquation& weights, Preconditioner preconditioner);

  /// Factors the equations with the relative damping `least`, or the least above it that rounding
  /// allows. Returns that damping, or infinity if none below 1 works.
  double damp(double least);

  /// The weighted residuals, by row.
  [[nodiscard]] const Tensor& residuals() const { return residuals_; }
  struct Correction {
    Tensor direction;
    /// How far the direction lowers the loss, to second order.
    double gain = 0;
  };
  /// Returns the direction to the least loss.
  [[nodiscard]] Correction correction();
  /// Returns the direction that best cancels the residuals `by_row`.
  [[nodiscard]] Tensor correction_for(const Tensor& by_row);
  [[nodiscard]] Tensor change_of_residuals(const Tensor& direction) const;
  /// Returns the direction that goes farthest along a gradient for the change that it makes to the
  /// residuals. Each replica passes its share of that gradient.
  [[nodiscard]] Tensor cheapest_along(const Tensor& gradient);

  // The next two take a direction in the scaled parameters, which the damping treats alike.

  [[nodiscard]] Tensor change_by_scaled(const Tensor& scaled) const;
  /// Returns what is left of a step along it, once its effect on the residuals is corrected.
  [[nodiscard]] Tensor left_by_fit(const Tensor& scaled);

 private:
  Preconditioner preconditioner_;
  PreconditionedObjective scaled_;
  /// Half the gradient of any energy by the scaled parameters, as a replica's share.
  Tensor slope_;
  Tensor residuals_;
  std::unique_ptr<NormalEquations> equations_;
};

}  // namespace pinn::detail
