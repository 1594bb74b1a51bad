#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include <pinn/optim/detail/method.hpp>
#include <pinn/optim/detail/schedule.hpp>

namespace pinn::detail {
namespace {

Tensor factor_at(const Tensor& progress, const Decay& decay) {
  if (decay.kind == DecayKind::inverse_time) return progress.mul_(decay.rate).add_(1).reciprocal_();
  if (decay.kind == DecayKind::cosine) {
    const double swing = (1 - decay.rate) / 2;
    return progress.clamp_max_(1).mul_(std::numbers::pi).cos_().mul_(swing).add_(1 - swing);
  }
  if (decay.kind == DecayKind::staircase) progress.floor_();
  return progress.mul_(std::log(decay.rate)).exp_();
}

}  // namespace

void check_moments(const std::string& owner, double lr, std::array<double, 2> betas, double epsilon,
                   const Decay& decay) {
  require_option(lr >= 0, owner + "'s lr", lr, "finite and not negative");
  for (int number = 1; const double beta : betas) {
    require_option(beta >= 0 && beta < 1, fmt::format("{}'s beta{}", owner, number++), beta,
                   "in [0, 1)");
  }
  require_option(epsilon > 0, owner + "'s epsilon", epsilon, "finite and positive");
  const auto& [steps, rate, kind, warmup] = decay;
  require_option(steps >= 0, owner + "'s decay.steps", static_cast<double>(steps), "0 or more");
  require_option(warmup >= 0, owner + "'s decay.warmup", static_cast<double>(warmup), "0 or more");
  const bool is_positive = rate > 0 || (rate == 0 && kind == DecayKind::cosine);
  require_option(is_positive && (rate <= 1 || kind == DecayKind::inverse_time),
                 owner + "'s decay.rate", rate, "positive, and at most 1 unless for inverse time");
}

std::string settings_of(const Decay& decay) {
  return fmt::format("decay: {} over {} steps, of kind {}\nwarmup: {}\n", decay.rate, decay.steps,
                     static_cast<int>(decay.kind), decay.warmup);
}

Tensor decayed_rate(double lr, const Decay& decay, const Tensor& steps_taken) {
  const Tensor factor = decay.steps == 0 ? steps_taken.mul(0).add_(1)
                                         : factor_at(steps_taken.div(decay.steps), decay);
  if (decay.warmup > 0) factor.mul_(steps_taken.add(1).div_(decay.warmup).clamp_max_(1));
  return factor.mul_(lr);
}

}  // namespace pinn::detail
