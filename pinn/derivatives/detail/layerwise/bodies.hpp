// The kernels between the matrix products. A matrix of jets has a row for each neuron, in which the
// `points` of one channel lie side by side, so that neighbouring threads touch neighbouring
// numbers.
#pragma once

#include <span>

#include <pinn/derivatives/detail/kernels/gate_rules.hpp>
#include <pinn/derivatives/detail/kernels/interpreter.hpp>
#include <pinn/derivatives/detail/layerwise/lane.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// `Channels`, in the device's memory.
struct ChannelsView {
  int axes;
  std::span<const std::span<const ChannelPair>> sums;
  std::span<const HigherChannel> higher;

  [[nodiscard]] PINN_HOST_DEVICE int first_sum() const { return 1 + axes; }
  [[nodiscard]] PINN_HOST_DEVICE int count() const {
    return first_sum() + static_cast<int>(sums.size() + higher.size());
  }
};

/// A `Program`, in the device's memory.
struct ProgramView {
  std::span<const Node> steps;
  std::span<const int> results;
};

template <class T>
struct Jets {
  Lane<T>* data;
  Index channels;
  Index points;

  [[nodiscard]] PINN_HOST_DEVICE Jet<Lane<T>> at(Index neuron, Index point) const {
    return {data + neuron * channels * points + point, points};
  }
};

/// Runs a program at one of the points.
template <class T>
struct Interpreter {
  ProgramView program;
  /// The points, one in each row.
  Strided<const Lane<T>> points;
  /// The network's outputs.
  Jets<T> outputs;
  const T* variables;
  /// The values of the program's steps, with a row for each step and a column for each point.
  Lane<T>* values;

  PINN_HOST_DEVICE void run(Index point) const {
    const ProgramInputs<Lane<T>> inputs{
        .coordinates = {&points(point, 0), 1},
        .jets = {outputs.data + point, outputs.channels * outputs.points},
        .variables = variables,
        .stride = outputs.points,
        .width = 1};
    run_program(program, inputs, values + point);
  }

  [[nodiscard]] PINN_HOST_DEVICE Lane<T> result(Index number, Index point) const {
    return values[program.results[number] * outputs.points + point];
  }

  /// Copies the program's results from `first` on into `jets`, one for each channel of each neuron.
  PINN_HOST_DEVICE void gather(Index first, Index point, Jets<T> jets) const {
    for (Index i = 0; first + i < static_cast<Index>(program.results.size()); ++i) {
      jets.data[i * jets.points + point] = result(first + i, point);
    }
  }
};

/// A kernel over points that computes the jets that enter the first layer.
template <class T>
struct MakeInputs {
  Interpreter<T> interpreter;
  Jets<T> inputs;

  PINN_HOST_DEVICE void operator()(Index point) const {
    interpreter.run(point);
    interpreter.gather(0, point, inputs);
  }
};

/// A kernel over neurons and points that adds the bias, and turns the jet of z into the jets of
/// f'(z) and f(z).
template <class T>
struct Activate {
  Activation activation;
  ChannelsView channels;
  const Lane<T>* biases;
  Jets<T> derivatives;
  Jets<T> results;

  PINN_HOST_DEVICE void operator()(Index index) const {
    const Index neuron = index / derivatives.points;
    const Jet<Lane<T>> z = derivatives.at(neuron, index % derivatives.points);
    const Jet<Lane<T>> result = results.at(neuron, index % derivatives.points);
    const Lane<T> value = z[0] + biases[neuron];
    const Expansion<Lane<T>> f =
        with_function(activation, [value](auto function) { return decltype(function)::at(value); });
    result[0] = f.d0;
    z[0] = f.d1;
    push_higher(channels.higher, f, z, result);
    push_forward(channels, f, z, result);
  }
};

/// A kernel over neurons and points that pushes h through its gate, or pulls back the adjoint of
/// the gate's result.
template <class T>
struct PassGate {
  ChannelsView channels;
  Index neurons;
  Jets<T> activated;
  /// The encoders' jets: the rows of U, and then of V.
  Jets<T> encoders;
  Jets<T> results;
  /// The accumulators of the encoders' adjoints. A null `data` selects the forward pass.
  Jets<T> sums;

  PINN_HOST_DEVICE void operator()(Index index) const {
    const Index neuron = index / results.points;
    const Index point = index % results.points;
    const auto pair_in = [&](const Jets<T>& jets) {
      return Encoded<Lane<T>>{jets.at(neuron, point), jets.at(neurons + neuron, point)};
    };
    const Jet<Lane<T>> h = activated.at(neuron, point);
    if (sums.data == nullptr) {
      push_gate(channels, h, pair_in(encoders), results.at(neuron, point));
    } else {
      pull_gate(channels, h, pair_in(encoders), results.at(neuron, point), pair_in(sums));
    }
  }
};

/// A kernel over points that adds the last layer's biases, evaluates the residuals, and replaces
/// the network's outputs with their adjoints.
template <class T>
struct MakeResiduals {
  Interpreter<T> interpreter;
  std::span<const Lane<T>> biases;
  std::span<const Lane<T>> weights;
  Index variables;
  /// The terms to be summed over the points: a row for the weighted squares of each equation, then
  /// a row for the derivatives of the loss by each variable.
  Strided<Lane<T>> summands;
  /// An output for the residuals, with a row for each point; skipped if its `data` is null.
  Strided<Lane<T>> residuals;

  PINN_HOST_DEVICE void operator()(Index point) const {
    for (Index i = 0; i < static_cast<Index>(biases.size()); ++i) {
      interpreter.outputs.at(i, point)[0] += biases[i];
    }
    interpreter.run(point);
    const auto terms = static_cast<Index>(weights.size());
    for (Index term = 0; term < terms; ++term) {
      const Lane<T> residual = interpreter.result(term, point);
      summands(term, point) = weights[term] * residual * residual;
      if (residuals.data != nullptr) residuals(point, term) = residual;
    }
    for (Index row = terms; row < terms + variables; ++row) {
      summands(row, point) = interpreter.result(row, point);
    }
    interpreter.gather(terms + variables, point, interpreter.outputs);
  }
};

/// A kernel over neurons and points that pulls the adjoints back through the activation.
template <class T>
struct ActivationAdjoint {
  ChannelsView channels;
  Jets<T> derivatives;
  Jets<T> adjoints;

  PINN_HOST_DEVICE void operator()(Index index) const {
    const Index neuron = index / derivatives.points;
    const Index point = index % derivatives.points;
    pull_back(channels, derivatives.at(neuron, point), adjoints.at(neuron, point));
    pull_higher(channels.higher, derivatives.at(neuron, point), adjoints.at(neuron, point));
  }
};

}  // namespace pinn::detail
