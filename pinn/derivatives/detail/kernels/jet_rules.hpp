// How a jet passes through an activation, and how its adjoint passes back.
//
// Going forward, the chain rule gives the jet of f(z), and by the same steps that of f'(z). A
// change dz changes f(z) by f'(z)·dz, so going back is the transpose of the product rule with the
// jet of f'(z), whatever f is.
#pragma once

#include <cstddef>

#include <pinn/derivatives/detail/kernels/activations.hpp>
#include <pinn/derivatives/detail/symbolic/plan.hpp>

namespace pinn::detail {

/// One neuron's channels, `stride` apart.
template <class V>
struct Jet {
  V* values;
  std::ptrdiff_t stride;

  V& operator[](int channel) const { return values[channel * stride]; }
};

/// Writes the jet of f(z) to `result`, and replaces that of z with that of f'(z).
template <class V>
void push_forward(const Channels& channels, Expansion<V> f, Jet<V> z, Jet<V> result) {
  int channel = channels.first_sum();
  for (const auto& pairs : channels.sums) {
    V squares(0);
    for (const auto [left, right] : pairs) squares += z[left] * z[right];
    const V second = z[channel];
    result[channel] = f.d1 * second + f.d2 * squares;
    z[channel++] = f.d2 * second + f.d3 * squares;
  }
  for (channel = channels.first_sum() - 1; channel > 0; --channel) {
    const V first = z[channel];
    result[channel] = f.d1 * first;
    z[channel] = f.d2 * first;
  }
  result[0] = f.d0;
  z[0] = f.d1;
}

/// Turns the adjoint of the jet of f(z) into that of z, given the jet of f'(z).
template <class V>
void pull_back(const Channels& channels, Jet<V> slope, Jet<V> adjoint) {
  const V scale = slope[0];
  V value = scale * adjoint[0];
  int channel = 1;
  for (; channel < channels.first_sum(); ++channel) {
    const V first = adjoint[channel];
    value += slope[channel] * first;
    adjoint[channel] = scale * first;
  }
  for (const auto& pairs : channels.sums) {
    const V second = adjoint[channel];
    value += slope[channel] * second;
    for (const auto [left, right] : pairs) {
      adjoint[left] += slope[right] * second;
      adjoint[right] += slope[left] * second;
    }
    adjoint[channel++] = scale * second;
  }
  adjoint[0] = value;
}

}  // namespace pinn::detail
