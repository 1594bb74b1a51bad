// The kernels between the matrix products. A matrix of jets has a row for each neuron, which holds
// one tile of points after another. Within a tile, the points of one channel lie side by side, so
// that neighbouring threads touch neighbouring numbers.
#pragma once

#include <cstdint>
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
  /// The number of points in a tile.
  Index tile;

  [[nodiscard]] PINN_HOST_DEVICE Jet<Lane<T>> at(Index neuron, Index point) const {
    return {data + (neuron * points + point - point % tile) * channels + point % tile, tile};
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
  /// The values of the program's steps, with room for `steps` rows of them in each tile.
  Lane<T>* values;
  Index steps;
  /// The programs to use in place of `program`, and the number of each tile's; or null.
  const ProgramView* programs;
  const int* program_of_tile;

  [[nodiscard]] PINN_HOST_DEVICE const ProgramView& program_at(Index point) const {
    return program_of_tile != nullptr ? programs[program_of_tile[point / outputs.tile]] : program;
  }
  [[nodiscard]] PINN_HOST_DEVICE Jet<Lane<T>> values_at(Index point) const {
    return Jets<T>{values, steps, outputs.points, outputs.tile}.at(0, point);
  }

  PINN_HOST_DEVICE void run(Index point) const {
    const ProgramInputs<Lane<T>> inputs{
        .coordinates = {&points(point, 0), 1},
        .jets = {outputs.at(0, point).values, outputs.channels * outputs.points},
        .variables = variables,
        .stride = outputs.tile,
        .width = 1};
    run_program(program_at(point), inputs, values_at(point).values);
  }

  [[nodiscard]] PINN_HOST_DEVICE Lane<T> result(Index number, Index point) const {
    return values_at(point)[program_at(point).results[number]];
  }

  /// Copies the program's results from `first` on into `jets`, one for each channel of each neuron.
  PINN_HOST_DEVICE void gather(Index first, Index point, Jets<T> jets) const {
    for (Index i = 0; first + i < static_cast<Index>(program.results.size()); ++i) {
      jets.at(i / jets.channels, point)[static_cast<int>(i % jets.channels)] =
          result(first + i, point);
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

/// Adds the bias, and turns the jet of z into that of f'(z), with that of f(z) in `result`.
template <class T>
PINN_HOST_DEVICE void activate_jet(Activation activation, const ChannelsView& channels,
                                   Lane<T> bias, Jet<Lane<T>> z, Jet<Lane<T>> result) {
  const Lane<T> value = z[0] + bias;
  const Expansion<Lane<T>> f =
      with_function(activation, [value](auto function) { return decltype(function)::at(value); });
  result[0] = f.d0;
  z[0] = f.d1;
  push_higher(channels.higher, f, z, result);
  push_forward(channels, f, z, result);
}

/// A kernel over neurons and points that runs `activate_jet`.
template <class T>
struct Activate {
  Activation activation;
  ChannelsView channels;
  /// The biases, with a row for each tile.
  Strided<const Lane<T>> biases;
  Jets<T> derivatives;
  Jets<T> results;

  PINN_HOST_DEVICE void operator()(Index index) const {
    const Index neuron = index / derivatives.points;
    const Index point = index % derivatives.points;
    activate_jet(activation, channels, biases(point / derivatives.tile, neuron),
                 derivatives.at(neuron, point), results.at(neuron, point));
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
  /// The biases, with a row for each tile and a column for each of the `outputs`.
  Strided<const Lane<T>> biases;
  Index outputs;
  std::span<const Lane<T>> weights;
  Index variables;
  /// The terms to be summed over the points: a row for the weighted squares of each equation, then
  /// a row for the derivatives of the loss by each variable.
  Strided<Lane<T>> summands;
  /// An output for the residuals, with a row for each point; skipped if its `data` is null.
  Strided<Lane<T>> residuals;

  PINN_HOST_DEVICE void operator()(Index point) const {
    for (Index i = 0; i < outputs; ++i) {
      interpreter.outputs.at(i, point)[0] += biases(point / interpreter.outputs.tile, i);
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

/// A kernel over target rows and columns that sums rows of one matrix into rows of another.
template <class T>
struct SumRows {
  Strided<T> to;
  Strided<T> from;
  Index columns;
  /// Row `targets[i]` takes the rows `sources[k]`, for k from `starts[i]` to before the next start.
  const std::int64_t* targets;
  const std::int64_t* starts;
  const std::int64_t* sources;
  bool adds;

  PINN_HOST_DEVICE void operator()(Index index) const {
    const Index i = index / columns;
    const Index column = index % columns;
    T sum = adds ? to(targets[i], column) : 0;
    for (Index k = starts[i]; k < starts[i + 1]; ++k) sum += from(sources[k], column);
    to(targets[i], column) = sum;
  }
};

}  // namespace pinn::detail
