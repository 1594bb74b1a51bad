// The learning rate as a function of the step.
#pragma once

#include <array>
#include <string>

#include <pinn/optim/adam.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// Checks the options of an optimiser like Adam, whose name is `owner`.
void check_moments(const std::string& owner, double lr, std::array<double, 2> betas, double epsilon,
                   const Decay& decay);
[[nodiscard]] std::string settings_of(const Decay& decay);

[[nodiscard]] inline bool is_constant(const Decay& decay) {
  return decay.steps == 0 && decay.warmup == 0;
}

/// Returns the learning rate after `steps_taken` steps. The rate is computed on the device, so that
/// a CUDA graph can follow the schedule.
[[nodiscard]] Tensor decayed_rate(double lr, const Decay& decay, const Tensor& steps_taken);

}  // namespace pinn::detail
