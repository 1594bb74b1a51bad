// Loss weights that adapt during training. They act on the steps alone: the losses of an evaluation
// have only the weights that `compile` was given. Each change of them starts the record of the
// lowest loss anew.
#pragma once

#include <cstdint>

namespace pinn {

/// What measures how strongly a term of the loss pulls at the network.
enum class Balance : std::uint8_t {
  /// The norm of the term's gradient.
  gradient_norm,
  /// The mean of the diagonal of the term's neural tangent kernel.
  ntk
};

/// Evens out the terms, as in Wang, Sankaran, Wang and Perdikaris (2023). Each is multiplied by the
/// mean of all terms' measures over its own, up to 10^5.
struct Balancing {
  Balance by = Balance::gradient_norm;
  /// The number of steps between updates of the factors.
  std::int64_t period = 1000;
  /// The share of the old factors that an update keeps. The first keeps none.
  double momentum = 0.9;
};

/// The residual-based attention of Anagnostopoulos, Toscano, Stergiopulos and Karniadakis (2024).
/// The PDE's residual r at each point is multiplied by a λ, which is 1 for a new point, and with
/// each step becomes gamma·λ + eta·|r| / max |r|.
struct Attention {
  double gamma = 0.999;
  double eta = 0.01;
  /// The residuals are looked at once in this many steps, and count for all of them.
  std::int64_t period = 10;
};

/// The causal weighting of Wang, Sankaran and Perdikaris (2024). Time is cut into equal `slices`,
/// and the PDE's loss in each is multiplied by exp(−epsilon · the sum of its losses in the
/// earlier).
struct Causality {
  double epsilon = 1;
  int slices = 32;
  /// The number of steps between updates of the weights. New points are weighed at once.
  std::int64_t period = 10;
};

}  // namespace pinn
