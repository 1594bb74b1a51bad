#include <cmath>
#include <stdexcept>
#include <string_view>

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <fmt/format.h>

#include <pinn/optim/detail/adam_state.hpp>

namespace pinn::detail {
namespace {

Adam checked(const Adam& adam) {
  const auto require = [](bool holds, std::string_view name, double value, std::string_view range) {
    if (holds && std::isfinite(value)) return;
    throw std::invalid_argument(fmt::format("Adam's {} is {}, but must be {}", name, value, range));
  };
  require(adam.lr >= 0, "lr", adam.lr, "finite and not negative");
  require(adam.beta1 >= 0 && adam.beta1 < 1, "beta1", adam.beta1, "in [0, 1)");
  require(adam.beta2 >= 0 && adam.beta2 < 1, "beta2", adam.beta2, "in [0, 1)");
  require(adam.epsilon > 0, "epsilon", adam.epsilon, "finite and positive");
  const auto& [steps, rate, kind] = adam.decay;
  require(steps >= 0, "decay.steps", static_cast<double>(steps), "0 or more");
  require(rate > 0 && (rate <= 1 || kind != DecayKind::exponential), "decay.rate", rate,
          "positive, and at most 1 if it is exponential");
  return adam;
}

/// It is worked out on the device, where a CUDA graph can follow it.
Tensor decayed_rate(const Adam& adam, const Tensor& steps_taken) {
  const auto& [steps, rate, kind] = adam.decay;
  const Tensor progress = steps_taken.div(steps);
  if (kind == DecayKind::exponential) return progress.mul_(std::log(rate)).exp_().mul_(adam.lr);
  return progress.mul_(rate).add_(1).reciprocal_().mul_(adam.lr);
}

}  // namespace

AdamState::AdamState(const Adam& options, const Tensor& parameters)
    : options_(checked(options)),
      mean_(at::zeros_like(parameters)),
      mean_square_(at::zeros_like(parameters)),
      steps_(at::zeros({1}, parameters.options().dtype(at::kFloat))) {}

Action AdamState::update(const Tensor& parameters, const Tensor& gradient,
                         const Tensor& skip) const {
  return {Phase::update, [=, *this] {
            const auto descend = [&](const auto& lr) {
              steps_.add_(1).sub_(skip);
              at::_fused_adam_({parameters}, {gradient}, {mean_}, {mean_square_}, {}, {steps_}, lr,
                               options_.beta1, options_.beta2, /*weight_decay=*/0, options_.epsilon,
                               /*amsgrad=*/false, /*maximize=*/false, /*grad_scale=*/{},
                               /*found_inf=*/skip);
            };
            options_.decay.steps == 0 ? descend(options_.lr)
                                      : descend(decayed_rate(options_, steps_));
          }};
}

void AdamState::reset() const {
  for (const Tensor& memory : {mean_, mean_square_, steps_}) memory.zero_();
}

void AdamState::save(State& state) const {
  state.put("adam.mean", mean_);
  state.put("adam.mean_square", mean_square_);
  state.put("adam.steps", steps_);
}

void AdamState::load(const State& state) const {
  state.copy_out("adam.mean", mean_);
  state.copy_out("adam.mean_square", mean_square_);
  state.copy_out("adam.steps", steps_);
}

}  // namespace pinn::detail
