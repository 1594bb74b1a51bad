#pragma once

namespace pinn {

/// Adam (Kingma and Ba, 2015).
struct Adam {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

}  // namespace pinn
