#pragma once

#include <pinn/detail/state.hpp>
#include <pinn/distributed/detail/script.hpp>
#include <pinn/optim/adam.hpp>

namespace pinn::detail {

/// All of it is on the device of the parameters, and stays at the same addresses.
class AdamState {
 public:
  AdamState(const Adam& options, const Tensor& parameters);

  /// One update, unless the float32 scalar `skip` is then 1.
  [[nodiscard]] Action update(const Tensor& parameters, const Tensor& gradient,
                              const Tensor& skip) const;
  /// Forgets all gradients so far.
  void reset() const;

  void save(State& state) const;
  void load(const State& state) const;

  [[nodiscard]] const Adam& options() const { return options_; }
  [[nodiscard]] const Tensor& mean() const { return mean_; }
  [[nodiscard]] const Tensor& mean_square() const { return mean_square_; }

 private:
  Adam options_;
  Tensor mean_;
  Tensor mean_square_;
  Tensor steps_;
};

}  // namespace pinn::detail
