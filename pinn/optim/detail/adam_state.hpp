#pragma once

#include <pinn/optim/adam.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

class AdamState {
 public:
  AdamState(const Adam& options, const Tensor& parameters);

  void update(const Tensor& parameters, const Tensor& gradient);
  /// Forgets all gradients so far.
  void reset();

 private:
  Adam options_;
  Tensor mean_;
  Tensor mean_square_;
  Tensor steps_;
};

}  // namespace pinn::detail
