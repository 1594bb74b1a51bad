// How jets pass through a gate, h·U + (1 − h)·V, and how their adjoints pass back.
#pragma once

#include <pinn/derivatives/detail/kernels/jet_rules.hpp>

namespace pinn::detail {

/// The product rule: calls `term(c, i, j)` for each a[i]·b[j] in channel c of the jet of a·b.
template <class AnyChannels, class Term>
PINN_HOST_DEVICE void each_product(const AnyChannels& channels, const Term& term) {
  const auto both_ways = [&](int c, int i, int j) {
    term(c, i, j);
    term(c, j, i);
  };
  term(0, 0, 0);
  int channel = 1;
  for (; channel < channels.first_sum(); ++channel) both_ways(channel, 0, channel);
  for (const auto& pairs : channels.sums) {
    both_ways(channel, 0, channel);
    for (const auto [left, right] : pairs) both_ways(channel, left, right);
    ++channel;
  }
  for (const HigherChannel& higher : channels.higher) {
    const int all = higher.all_axes();
    for (int mask = 0; mask <= all; ++mask) {
      term(higher.parts[all], higher.parts[mask], higher.parts[all - mask]);
    }
  }
}

/// The jets of one neuron in each of the encoders U and V.
template <class V>
struct Encoded {
  Jet<V> u;
  Jet<V> v;
};

template <class V, class AnyChannels>
PINN_HOST_DEVICE void push_gate(const AnyChannels& channels, Jet<V> h, Encoded<V> encoded,
                                Jet<V> result) {
  for (int c = 0; c < channels.count(); ++c) result[c] = encoded.v[c];
  each_product(channels,
               [&](int c, int i, int j) { result[c] += h[i] * (encoded.u[j] - encoded.v[j]); });
}

/// Given the `adjoint` of the gate's result, adds the adjoints of the encoders to `sums`, and
/// replaces `h` with the adjoint of h.
template <class V, class AnyChannels>
PINN_HOST_DEVICE void pull_gate(const AnyChannels& channels, Jet<V> h, Encoded<V> encoded,
                                Jet<V> adjoint, Encoded<V> sums) {
  each_product(channels, [&](int c, int i, int j) {
    const V part = h[i] * adjoint[c];
    sums.u[j] += part;
    sums.v[j] = sums.v[j] - part;
  });
  for (int c = 0; c < channels.count(); ++c) {
    sums.v[c] += adjoint[c];
    h[c] = V(0);
  }
  each_product(channels,
               [&](int c, int i, int j) { h[i] += (encoded.u[j] - encoded.v[j]) * adjoint[c]; });
}

}  // namespace pinn::detail
