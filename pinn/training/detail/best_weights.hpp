#pragma once

#include <pinn/detail/state.hpp>
#include <pinn/distributed/detail/command_list.hpp>
#include <pinn/training/detail/step_status.hpp>

namespace pinn::detail {

/// Keeps, on the device, the best weights and the last whose loss was finite.
class BestWeights {
 public:
  /// What `save` calls the best weights.
  static constexpr const char* array_name = "best.parameters";

  BestWeights(const Tensor& parameters, std::int64_t step);

  /// Returns a command that checks that `losses` and `gradient` are finite, and if so keeps the
  /// present weights as the last finite and perhaps the best. Pass a `gradient` only if an update
  /// follows. It is counted in any float32 `updates`, unless it is forbidden.
  [[nodiscard]] Command check_loss(const Tensor& losses, const Tensor& gradient, bool may_be_best,
                                   const Tensor& updates = {}) const;
  /// A flag on the device: 1 if the last `check_loss` forbids the update, else 0.
  [[nodiscard]] const Tensor& skip() const { return skip_; }

  /// Copies the status to the host, which waits for the device.
  [[nodiscard]] StepStatus read() const;
  /// Sets the step counter to `step` and clears any fault. The kept weights stay.
  void restart_at(std::int64_t step) const;
  void forget_best() const;

  [[nodiscard]] const Tensor& best() const { return best_; }
  [[nodiscard]] const Tensor& last_finite() const { return last_finite_; }

  void save(State& state) const;
  void load(const State& state, std::int64_t step) const;

 private:
  void write(StepStatus status) const;

  Tensor parameters_;
  Tensor last_finite_;
  Tensor best_;
  Tensor status_;
  Tensor skip_;
  Tensor gradient_sum_;
};

}  // namespace pinn::detail
