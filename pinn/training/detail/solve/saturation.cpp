#include <cmath>

#include <pinn/training/detail/solve/linearisation.hpp>
#include <pinn/training/detail/solve/saturation.hpp>

namespace pinn::detail {
namespace {

constexpr double damping_at_a_constant = 1e-10;
/// Outputs are far too flat if a term asks for this many times their variation.
constexpr double far_too_flat = 1000;

/// An energy has no residual at points. What stands for one here is how much the outputs vary after
/// a step of Newton's method from their means, as a share of their spreads.
double variation_for_least_energy(const Evidence& evidence, const Scales& scales) {
  if (evidence.linearised == nullptr) return 0;
  const Replica& replica = evidence.worker.replica();
  const auto& [means, spreads] = scales.outputs;
  const Tensor constant =
      evidence.finder.start({means, 0 * spreads}, 1).to(replica.parameters.options());
  Linearisation energy(replica, constant, *evidence.linearised, evidence.weights,
                       evidence.frame.preconditioner(spreads, scales.variables));
  if (std::isinf(energy.damp(damping_at_a_constant))) return 0;
  const Moments least = evidence.frame.moments_after(energy.correction().direction, constant);
  return (least.spreads / spreads).maxCoeff();
}

}  // namespace

std::optional<ByEquation> unmet_by_a_constant(const Evidence& evidence,
                                              const ByEquation& residuals) {
  if (evidence.frame.outputs() == 0) return {};
  const Eigen::ArrayXd& expected = evidence.scales.outputs.spreads;
  const auto [means, spreads] = evidence.frame.moments(evidence.worker.replica().parameters);
  const Eigen::ArrayXd negligible = constant_share * means.abs();
  if ((spreads > negligible.max(least_spread * expected)).any()) return {};

  const Loss& loss = evidence.worker.loss();
  const Scales anew = evidence.finder.about({means, expected}, evidence.scales);
  ByEquation relative = residuals / anew.terms;
  if (const ByEquation energies = flags_of_energies(loss); energies.any()) {
    relative = (energies > 0).select(variation_for_least_energy(evidence, anew), relative);
  }
  const double miss =
      (flags_of_observations(loss) == 0 && evidence.weights > 0).select(relative, 0).maxCoeff();
  const Eigen::ArrayXd lacking = miss * anew.outputs.spreads;
  const bool is_unmet = miss > unmet_residual && (lacking > negligible).any();
  // A guess that was cut short can expect far too much, and so make any miss seem small.
  const bool is_too_flat =
      miss > constant_share && (lacking > far_too_flat * spreads.max(negligible)).all();
  return is_unmet || is_too_flat ? std::optional(relative) : std::nullopt;
}

}  // namespace pinn::detail
