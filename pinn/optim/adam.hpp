#pragma once

#include <cstdint>

namespace pinn {

enum class DecayKind : std::uint8_t {
  /// lr · rate^(n / steps)
  exponential,
  /// lr / (1 + rate · n / steps)
  inverse_time
};

/// Lowers the learning rate at each step. n counts the steps since the optimiser started afresh.
struct Decay {
  /// 0 keeps the learning rate constant.
  std::int64_t steps = 0;
  double rate = 0.1;
  DecayKind kind = DecayKind::exponential;
};

/// Adam (Kingma and Ba, 2015).
struct Adam {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  Decay decay;
};

}  // namespace pinn
