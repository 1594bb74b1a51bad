// The jet rules, applied to a layer's neurons for one tile of points.
#pragma once

#include <array>

#include <pinn/derivatives/detail/kernels/jet_rules.hpp>
#include <pinn/derivatives/detail/kernels/product.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// A layer's neurons, as two matrices of jets. In both, a row is a neuron, and has `width` vectors
/// of each channel in turn.
template <class V>
struct Neurons {
  /// The jets of z, which the activation replaces with the jets of f'(z).
  V* derivatives;
  /// The jets of f(z) in the forward pass, and their adjoints in the backward pass.
  V* results;
  Index row_stride;
  Index width;
  Index count;

  /// Calls `work` with a neuron's number and its two jets, for each vector in the memory's order.
  template <class Work>
  void each(const Work& work) const {
    for (Index i = 0; i < count; ++i) {
      for (Index at = i * row_stride; at < i * row_stride + width; ++at) {
        work(i, Jet<V>{derivatives + at, width}, Jet<V>{results + at, width});
      }
    }
  }
};

/// Evaluates the activation f at z + bias and returns its expansion. Sets channel 0 of `result` to
/// f, and channel 0 of `z` to f'.
template <class Function, class V>
Expansion<V> expand(typename V::value_type bias, Jet<V> z, Jet<V> result) {
  const Expansion<V> f = Function::at(z[0] + V(bias));
  result[0] = f.d0;
  z[0] = f.d1;
  return f;
}

template <class Function, class V>
[[gnu::noinline, gnu::flatten]] void activate_higher(const Channels& channels, Neurons<V> neurons,
                                                     const typename V::value_type* biases) {
  neurons.each([&](Index i, Jet<V> z, Jet<V> result) {
    push_higher(channels.higher, Function::at(z[0] + V(biases[i])), z, result);
  });
}

/// Activates the neurons in one pass, in which the function's arithmetic hides the memory latency.
template <class Function, class V>
[[gnu::noinline, gnu::flatten]] void activate_at_once(const Channels& channels, Neurons<V> neurons,
                                                      const typename V::value_type* biases) {
  with_unrolled(channels, [neurons, biases](const auto& unrolled) {
    neurons.each([&](Index i, Jet<V> z, Jet<V> result) {
      push_forward(unrolled, expand<Function>(biases[i], z, result), z, result);
    });
  });
}

/// Calls `expand` for all neurons, and stores the activation's second and third derivatives in
/// `higher`, one pair after another.
template <class Function, class V>
[[gnu::noinline, gnu::flatten]] void expand_all(Neurons<V> neurons,
                                                const typename V::value_type* biases, V* higher) {
  neurons.each([&](Index i, Jet<V> z, Jet<V> result) {
    const Expansion<V> f = expand<Function>(biases[i], z, result);
    *higher++ = f.d2;
    *higher++ = f.d3;
  });
}

/// Expands the activation and then pushes the jets through it, a few neurons at a time, so that no
/// code is compiled for each pairing of an activation with a set of channels.
template <class V>
[[gnu::noinline, gnu::flatten]] void activate_in_two_passes(Activation activation,
                                                            const Channels& channels,
                                                            Neurons<V> all,
                                                            const typename V::value_type* biases) {
  const auto expand_some =
      with_function(activation, []<class Function>(Function) { return &expand_all<Function, V>; });
  std::array<V, 64> higher;
  const Index few = 32 / all.width;
  with_unrolled(channels, [&](const auto& unrolled) {
    for (Index first = 0; first < all.count; first += few) {
      const Neurons<V> some{all.derivatives + first * all.row_stride,
                            all.results + first * all.row_stride, all.row_stride, all.width,
                            all.count - first < few ? all.count - first : few};
      expand_some(some, biases + first, higher.data());
      const V* pair = higher.data();
      some.each([&](Index, Jet<V> z, Jet<V> result) {
        push_forward(unrolled, Expansion<V>{V(0), z[0], pair[0], pair[1], V(0), V(0)}, z, result);
        pair += 2;
      });
    }
  });
}

template <class V>
void activate(Activation activation, const Channels& channels, Neurons<V> neurons,
              const typename V::value_type* biases) {
  if (!channels.higher.empty()) {
    with_function(activation, [&]<class Function>(Function) {
      activate_higher<Function>(channels, neurons, biases);
    });
  }
  if (activation == Activation::tanh) return activate_at_once<Tanh>(channels, neurons, biases);
  if (activation == Activation::sin) return activate_at_once<Sin>(channels, neurons, biases);
  activate_in_two_passes(activation, channels, neurons, biases);
}

/// Pulls the adjoints back through the activation, and adds those of the values to `bias_sums`.
template <class V>
[[gnu::noinline, gnu::flatten]] void activation_adjoint(const Channels& channels,
                                                        Neurons<V> neurons, V* bias_sums) {
  const std::span higher(channels.higher);
  with_unrolled(channels, [neurons, higher, bias_sums](const auto& unrolled) {
    neurons.each([&](Index i, Jet<V> slope, Jet<V> adjoint) {
      pull_back(unrolled, slope, adjoint);
      pull_higher(higher, slope, adjoint);
      bias_sums[i] += adjoint[0];
    });
  });
}

}  // namespace pinn::detail
