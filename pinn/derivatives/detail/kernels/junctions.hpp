// Takes a tile through the gate or skip between a hidden layer's activation and the next layer,
// forward and backward.
#pragma once

#include <pinn/derivatives/detail/kernels/gate_rules.hpp>
#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/derivatives/detail/kernels/strided.hpp>

namespace pinn::detail {

template <class V>
class Junctions {
 public:
  /// The tile has `width` vectors of points.
  Junctions(const Job<typename V::value_type>& job, Index width)
      : job_(job), width_(width), gates_(job.network.gate_width) {}

  /// Computes the inputs of layer `l` + 1 from the activations of layer `l`.
  [[gnu::noinline, gnu::flatten]] void push(Index l) const {
    if (layer(l).junction == Junction::gate) {
      each_gate([&](Index neuron, Index i) {
        push_gate(job_.plan.channels, jet(place(l).activated, neuron, i),
                  encoded(encoders(), neuron, i), jet(place(l + 1).inputs, neuron, i));
      });
      return;
    }
    const V alpha = share(l);
    each_entry(layer(l).outputs, [&](Index at, Index) {
      const V skipping = inputs(layer(l).skip_start)[at];
      inputs(l + 1)[at] = fma(alpha, activated(l)[at] - skipping, skipping);
    });
  }

  /// Computes the adjoints of the activations of layer `l` from those of the next layer's inputs.
  [[gnu::noinline, gnu::flatten]] void pull(Index l) const {
    if (layer(l).junction == Junction::skip) return pull_skip(l);
    each_gate([&](Index neuron, Index i) {
      pull_gate(job_.plan.channels, jet(place(l).activated, neuron, i),
                encoded(encoders(), neuron, i), jet(place(l + 1).inputs, neuron, i),
                encoded(job_.layout.encoder_sums, neuron, i));
    });
    if (l > 0) return;
    each_entry(2 * gates_, [&](Index at, Index) {
      V& sum = memory(job_.layout.encoder_sums)[at];
      memory(encoders())[at] = sum;
      sum = V(0);
    });
  }

  /// The derivative with respect to a skip's α at each point, valid after `pull` of that skip.
  [[nodiscard]] V* gradient_of_share() const { return memory(job_.layout.gradient_of_share); }

 private:
  void pull_skip(Index l) const {
    V* const adjoints = inputs(l + 1);
    // This skip's result also bypassed the next layers, through the next skip.
    if (const Index next = layer(l).next_skip; next != 0) {
      const V rest = V(1) - share(next);
      each_entry(layer(l).outputs,
                 [&](Index at, Index) { adjoints[at] += rest * inputs(next + 1)[at]; });
    }
    for (Index i = 0; i < width_; ++i) gradient_of_share()[i] = V(0);
    const V alpha = share(l);
    each_entry(layer(l).outputs, [&](Index at, Index i) {
      gradient_of_share()[i] += adjoints[at] * (activated(l)[at] - inputs(layer(l).skip_start)[at]);
      activated(l)[at] = alpha * adjoints[at];
    });
  }

  template <class Work>
  void each_gate(const Work& work) const {
    for (Index neuron = 0; neuron < gates_; ++neuron) {
      for (Index i = 0; i < width_; ++i) work(neuron, i);
    }
  }

  /// Calls `work` with each offset in a matrix of jets, and the index of the tile's vector there.
  template <class Work>
  void each_entry(Index neurons, const Work& work) const {
    const Index columns = job_.plan.channels.count() * width_;
    for (Index neuron = 0; neuron < neurons; ++neuron) {
      for (Index column = 0; column < columns; column += width_) {
        for (Index i = 0; i < width_; ++i) work(neuron * job_.layout.row_stride + column + i, i);
      }
    }
  }

  [[nodiscard]] const Layer& layer(Index l) const { return job_.network.layers[l]; }
  [[nodiscard]] const LayerLayout& place(Index l) const { return job_.layout.layers[l]; }
  [[nodiscard]] V share(Index l) const { return V(job_.parameters[layer(l).share]); }
  [[nodiscard]] V* memory(Index offset) const { return static_cast<V*>(job_.workspace) + offset; }
  [[nodiscard]] V* inputs(Index l) const { return memory(place(l).inputs); }
  [[nodiscard]] V* activated(Index l) const { return memory(place(l).activated); }
  /// The offset of the encoders' jets. The rows of U, and then of V, follow the first layer's own.
  [[nodiscard]] Index encoders() const {
    return place(0).activated + gates_ * job_.layout.row_stride;
  }
  [[nodiscard]] Jet<V> jet(Index matrix, Index neuron, Index vector) const {
    return {memory(matrix + neuron * job_.layout.row_stride + vector), width_};
  }
  [[nodiscard]] Encoded<V> encoded(Index matrix, Index neuron, Index vector) const {
    return {jet(matrix, neuron, vector), jet(matrix, gates_ + neuron, vector)};
  }

  const Job<typename V::value_type>& job_;
  Index width_;
  Index gates_;
};

}  // namespace pinn::detail
