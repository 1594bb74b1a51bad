// The jet rules, applied to a layer's neurons for one vector of points.
#pragma once

#include <array>

#include <pinn/derivatives/detail/kernels/jet_rules.hpp>
#include <pinn/derivatives/detail/kernels/product.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// In both matrices of jets, a row is a neuron and a column is a channel.
template <class V>
struct Neurons {
  /// Going forward, the jets of z. From then on, those of f'(z).
  Strided<V> slopes;
  /// Going forward, the jets of f(z). Going back, their adjoints.
  Strided<V> results;
  Index count;

  [[nodiscard]] Jet<V> slope(Index i) const { return {&slopes(i, 0), slopes.column_stride}; }
  [[nodiscard]] Jet<V> result(Index i) const { return {&results(i, 0), results.column_stride}; }
};

/// Fills in channel 0, and keeps the second and third derivatives in `higher`.
template <class Function, class V>
[[gnu::noinline, gnu::flatten]] void expand(Neurons<V> neurons,
                                            const typename V::value_type* biases,
                                            std::array<V, 2>* higher) {
  for (Index i = 0; i < neurons.count; ++i) {
    const Expansion<V> f = Function::at(neurons.slopes(i, 0) + V(biases[i]));
    neurons.results(i, 0) = f.d0;
    neurons.slopes(i, 0) = f.d1;
    higher[i][0] = f.d2;
    higher[i][1] = f.d3;
  }
}

template <class Function, class V>
[[gnu::noinline, gnu::flatten]] void activate_higher(const Channels& channels, Neurons<V> neurons,
                                                     const typename V::value_type* biases) {
  for (Index i = 0; i < neurons.count; ++i) {
    push_higher(channels.higher, Function::at(neurons.slopes(i, 0) + V(biases[i])),
                neurons.slope(i), neurons.result(i));
  }
}

/// In two passes over a few neurons at a time, so that no code is compiled for each pairing of an
/// activation with a set of channels.
template <class V>
[[gnu::noinline, gnu::flatten]] void activate(Activation activation, const Channels& channels,
                                              Neurons<V> all,
                                              const typename V::value_type* biases) {
  if (!channels.higher.empty()) {
    with_function(activation, [&]<class Function>(Function) {
      activate_higher<Function>(channels, all, biases);
    });
  }
  constexpr Index few = 25;
  const auto expand_some =
      with_function(activation, []<class Function>(Function) { return &expand<Function, V>; });
  std::array<std::array<V, 2>, few> higher;
  with_unrolled(channels, [&](const auto& unrolled) {
    for (Index first = 0; first < all.count; first += few) {
      const Neurons<V> some{all.slopes.from(first, 0), all.results.from(first, 0),
                            all.count - first < few ? all.count - first : few};
      expand_some(some, biases + first, higher.data());
      for (Index i = 0; i < some.count; ++i) {
        const Expansion<V> f{V(0), some.slopes(i, 0), higher[i][0], higher[i][1], V(0), V(0)};
        push_forward(unrolled, f, some.slope(i), some.result(i));
      }
    }
  });
}

/// Pulls the adjoints back through the activation, and adds those of the values to `bias_sums`.
template <class V>
[[gnu::noinline, gnu::flatten]] void deactivate(const Channels& channels, Neurons<V> neurons,
                                                V* bias_sums) {
  const std::span higher(channels.higher);
  with_unrolled(channels, [neurons, higher, bias_sums](const auto& unrolled) {
    for (Index i = 0; i < neurons.count; ++i) {
      pull_back(unrolled, neurons.slope(i), neurons.result(i));
      pull_higher(higher, neurons.slope(i), neurons.result(i));
      bias_sums[i] += neurons.results(i, 0);
    }
  });
}

}  // namespace pinn::detail
