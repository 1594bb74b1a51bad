// The learning rate as a function of the step.
#pragma once

#include <string>

#include <pinn/optim/adam.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// `owner` is the optimiser's name.
void check(const Decay& decay, const std::string& owner);
[[nodiscard]] std::string settings_of(const Decay& decay);

[[nodiscard]] inline bool is_constant(const Decay& decay) {
  return decay.steps == 0 && decay.warmup == 0;
}

/// It is worked out on the device, where a CUDA graph can follow it.
[[nodiscard]] Tensor decayed_rate(double lr, const Decay& decay, const Tensor& steps_taken);

}  // namespace pinn::detail
