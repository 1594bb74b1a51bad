// Built-in transformations of a network's inputs. They are data, so a saved model includes them.
#pragma once

#include <cstdint>
#include <vector>

namespace pinn {

/// Replaces an input z with cos(2πkz / period) and sin(2πkz / period), for k from 1 to `harmonics`.
/// The network is then exactly periodic in z, and so are all its derivatives.
struct PeriodicFeatures {
  int axis = 0;
  double period = 0;
  int harmonics = 1;

  friend bool operator==(const PeriodicFeatures&, const PeriodicFeatures&) = default;
};

/// Replaces the inputs z with cos(b·z) and sin(b·z), for fixed random vectors b. That helps a
/// network to learn fine detail. Several `sigmas` give several scales side by side.
struct FourierFeatures {
  /// The standard deviations of the vectors' normally distributed entries. Each gives `count`
  /// vectors.
  std::vector<double> sigmas;
  int count = 32;
  std::uint64_t seed = 0;
  /// The vectors b themselves, one after another. If they are given, the other fields are ignored.
  std::vector<double> frequencies;
};

}  // namespace pinn
