#include <algorithm>
#include <cmath>
#include <limits>

#include <pinn/training/detail/solve/energy_tuner.hpp>

namespace pinn::detail {
namespace {

/// A penalty p leaves a misfit of about 1 / p. It rises until that is this many times smaller than
/// the root of the gap.
constexpr double margin_of_misfit = 300;
constexpr double most_penalty = 1e8;
constexpr double damping_of_gap = 1e-12;
/// Progress that was not foreseen leaves this share of the gap.
constexpr double least_share_of_gap = 1e-2;
/// The rule overfits by this factor, if its error changes by as much as the gap.
constexpr double weight_of_drift = 30;
/// The constraints leak if they are this many times as large on new points.
constexpr double least_leak = 3;

}  // namespace

/// All energies have the factor of the first, since they are parts of one sum.
ByEquation EnergyTuner::balanced_factors() const {
  return (flags_of_energies(worker_.loss()) > 0)
      .select(1 / std::pow(scales_.terms[0], 2), scales_.penalty / scales_.terms.square());
}

ByEquation EnergyTuner::residuals_at(const Tensor& parameters) {
  return held_out_->losses(parameters);
}

double EnergyTuner::unit() const { return balanced_factors()[0] / step_weights()[0]; }

double EnergyTuner::excess_of(const Candidate& candidate) const {
  if (!candidate.residuals.allFinite()) return std::numeric_limits<double>::infinity();
  return lowest_ ? ((candidate.residuals - lowest_->residuals) * step_weights()).sum() : 0;
}

Tuner::Candidate EnergyTuner::present() {
  Candidate now = Tuner::present();
  if (const double excess = excess_of(now); excess <= 0) {
    scales_.gap = std::max(scales_.gap + excess * unit(), least_share_of_gap * scales_.gap);
    lowest_ = now;
  }
  return now;
}

double EnergyTuner::balanced_loss_of(const Candidate& candidate) const {
  // After the weights have changed, an earlier candidate may be the lowest.
  const double excess = excess_of(candidate) * unit();
  return excess >= 0 ? scales_.gap + excess : scales_.gap / (1 - excess / scales_.gap);
}

double EnergyTuner::loss_of(const Candidate& candidate) const {
  return balanced_loss_of(candidate) / unit();
}

void EnergyTuner::measure_gap(const Candidate& now) {
  std::optional<Sample> sample = sample_to_linearise(2);
  if (!sample) return;
  Linearisation energy(worker_.replica(), worker_.replica().parameters, *sample, step_weights(),
                       frame_.preconditioner(scales_.outputs.spreads, scales_.variables));
  if (std::isinf(energy.damp(damping_of_gap))) return;
  const double gap = (energy.correction().gain - excess_of(now)) * unit();
  if (std::isfinite(gap) && gap > 0) scales_.gap = gap;
}

void EnergyTuner::rescale(double least_share, bool memoryless) {
  const Candidate now = present();
  if (!now.residuals.allFinite()) return;
  Scales scales = measured(now, least_share);
  scales.gap = scales_.gap;
  const ByEquation constraints =
      (users_weights() > 0).select(1 - flags_of_energies(worker_.loss()), 0);
  const double misfit = (constraints * now.residuals / scales.terms.square()).sum();
  const double growth = std::clamp(margin_of_misfit * std::sqrt(misfit / scales_.gap), 1.0, 10.0);
  scales.penalty = std::min(growth * scales_.penalty, most_penalty);
  adopt(scales, memoryless, scales.penalty > 3 * scales_.penalty);
  measure_gap(now);
}

/// The energy's error of quadrature does no harm while it stays as it is, but it grows if the
/// network works on it.
double EnergyTuner::overfit() {
  const ByEquation energies = flags_of_energies(worker_.loss());
  const ByEquation held_out = present().residuals * step_weights() * unit();
  const std::vector<double> losses = worker_.losses_of(Split::step);
  const ByEquation training = ByEquation::Map(losses.data(), energies.size()) * unit();
  const double factor = balanced_factors()[0];
  const double discrepancy = ((held_out - training) * energies).sum() / factor;
  const double before = std::exchange(discrepancy_, discrepancy).value_or(discrepancy);
  const double drift = factor * (discrepancy - before);
  const double missed = (held_out * (1 - energies)).sum();
  const double seen = (training * (1 - energies)).sum();
  const double leak = missed > least_leak * seen ? missed - seen : 0;
  return weight_of_drift * std::max(drift, leak) / scales_.gap;
}

bool EnergyTuner::follow_points() {
  hold_out_points();
  discrepancy_.reset();
  if (lowest_) lowest_ = judged_anew(*lowest_);
  return true;
}

}  // namespace pinn::detail
