#pragma once

#include <pinn/optim/adam.hpp>

namespace pinn {

/// Adam in the eigenvectors of each weight matrix's gradients (Vyas and others, 2024). It suits
/// networks too large for `GaussNewton`. Biases, variables and a `CustomNetwork` get plain Adam.
struct SOAP {
  double lr = 3e-3;
  double beta1 = 0.95;
  double beta2 = 0.95;
  double epsilon = 1e-8;
  Decay decay{.warmup = 100};
  /// The number of steps between updates of the eigenvectors.
  int refresh_period = 2;
};

}  // namespace pinn
