// Forms of a network that train better than a plain one on hard problems.
#pragma once

#include <cstdint>

namespace pinn {

/// How the hidden layers are joined. `modified` and `pirate` add two encoders U and V of the
/// features, each like the first hidden layer, and gate a layer's result h: it becomes h·U + (1 −
/// h)·V.
enum class Wiring : std::uint8_t {
  plain,
  /// The modified MLP of Wang, Teng and Perdikaris (2021). Every hidden layer is gated.
  modified,
  /// The PirateNet of Wang, Li, Chen and Perdikaris (2024). Hidden layers come in threes. Two are
  /// gated, and the third's h becomes α·h + (1 − α)·x, where x entered the first and α is trained
  /// from 0. So the third is as wide as there are features.
  pirate
};

/// Random weight factorisation (Wang, Wang, Seidman and Perdikaris, 2022). The weights of a neuron
/// are a trained scale times a trained vector. The scales start as exp(mean + spread·z) for normal
/// z, and the products as the initializer has them.
struct Factorization {
  double mean = 1;
  double spread = 0.1;
};

}  // namespace pinn
