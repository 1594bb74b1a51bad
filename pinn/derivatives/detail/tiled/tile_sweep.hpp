// The GPU's fused kernel. A block of threads takes a tile of one term's points forward through the
// network and back, with all its jets in shared memory.
#pragma once

#include <span>

#include <pinn/derivatives/detail/layerwise/bodies.hpp>
#include <pinn/derivatives/detail/tiled/block_product.hpp>

namespace pinn::detail {

/// A `Layer`, in the device's memory.
struct LayerView {
  std::span<const Block> blocks;
  int inputs;
  int outputs;
  int biases;
  /// The row of a tile's jets at which the layer's inputs start. Its outputs follow them.
  int first_row;
};

/// Where a tile's numbers lie in shared memory. First come the jets, with a row for each neuron,
/// which holds the points of one channel after another. Then come a row for each step of a program,
/// and a row for each summand: an equation's weighted square, or a derivative by a variable.
struct TileLayout {
  int points;
  int channels;
  int neurons;
  int steps;
  int summands;

  /// An odd distance puts the same column of neighbouring rows in different banks.
  [[nodiscard]] PINN_HOST_DEVICE int row_stride() const { return (channels * points) | 1; }
  [[nodiscard]] PINN_HOST_DEVICE int first_value() const { return neurons * row_stride(); }
  [[nodiscard]] PINN_HOST_DEVICE int first_summand() const {
    return first_value() + steps * points;
  }
  [[nodiscard]] PINN_HOST_DEVICE int size() const { return first_summand() + summands * points; }
};

/// A term of the loss, in the device's memory.
template <class T>
struct TermView {
  ChannelsView channels;
  ProgramView inputs;
  ProgramView residuals;
  std::span<const Lane<T>> weights;
  /// The `count` points, one in each row.
  Strided<const Lane<T>> points;
  Index count;
  int first_equation;
  TileLayout layout;
  /// The term has the tiles from the first to before the last of these, among those of all terms.
  Index first_tile;
  Index end_tile;
};

/// The network, in the device's memory.
template <class T>
struct NetworkView {
  std::span<const LayerView> layers;
  Activation activation;
  /// The `weights` of the network, followed by the trained variables. Kernels only read them.
  Lane<T>* parameters;
  int weights;
  int variables;
};

/// The work of a block on one tile. Every function ends with the threads in step.
template <class T>
class TileSweep {
 public:
  /// The tile's gradient, and then its losses, are added to `sums`.
  PINN_HOST_DEVICE TileSweep(const ThreadBlock& block, const NetworkView<T>& network,
                             const TermView<T>& term, Index tile, Lane<T>* sums)
      : block_(block),
        network_(network),
        term_(term),
        layout_(term.layout),
        first_point_((tile - term.first_tile) * layout_.points),
        shared_(static_cast<Lane<T>*>(block.shared)),
        sums_(sums) {}

  PINN_HOST_DEVICE void run() const {
    const int last = static_cast<int>(network_.layers.size()) - 1;
    make_inputs();
    for (int l = 0; l <= last; ++l) {
      multiply(layer(l));
      if (l < last) activate(layer(l), layer(l + 1));
    }
    make_residuals(layer(last));
    for (int l = last; l >= 0; --l) {
      // A hidden layer's adjoints have taken the place of the next layer's inputs.
      const Matrix adjoints = l == last ? outputs_of(layer(l)) : inputs_of(layer(l + 1));
      add_to_gradient(layer(l), adjoints);
      if (l > 0) pull(layer(l - 1), layer(l), adjoints);
    }
  }

 private:
  using Matrix = SmallMatrix<Lane<T>>;

  [[nodiscard]] PINN_HOST_DEVICE const LayerView& layer(int l) const { return network_.layers[l]; }

  [[nodiscard]] PINN_HOST_DEVICE Matrix jets(int first_row, int rows) const {
    const int stride = layout_.row_stride();
    return {shared_ + first_row * stride, rows, layout_.channels * layout_.points, stride};
  }
  [[nodiscard]] PINN_HOST_DEVICE Matrix inputs_of(const LayerView& layer) const {
    return jets(layer.first_row, layer.inputs);
  }
  [[nodiscard]] PINN_HOST_DEVICE Matrix outputs_of(const LayerView& layer) const {
    return jets(layer.first_row + layer.inputs, layer.outputs);
  }
  [[nodiscard]] PINN_HOST_DEVICE static Matrix matrix_of(const Block& part, Lane<T>* all) {
    const auto inputs = static_cast<int>(part.inputs);
    return {all + part.weights, static_cast<int>(part.outputs), inputs, inputs};
  }

  /// Calls `work` with a neuron's number and its jets in `a` and `b`, for each of the points.
  template <class Work>
  PINN_HOST_DEVICE void for_each_jet(const Matrix& a, const Matrix& b, const Work& work) const {
    block_.share(a.rows * layout_.points, [&](int index) {
      const int neuron = index / layout_.points;
      const int point = index % layout_.points;
      work(neuron, Jet<Lane<T>>{&a(neuron, point), layout_.points},
           Jet<Lane<T>>{&b(neuron, point), layout_.points});
    });
    block_.synchronize();
  }

  /// Runs `program` at a point of the tile, and returns the values of its steps. The points past
  /// the end of the term repeat the tile's first.
  [[nodiscard]] PINN_HOST_DEVICE Jet<Lane<T>> interpret(const ProgramView& program,
                                                        int point) const {
    const Matrix outputs = outputs_of(network_.layers.back());
    Lane<T>* const values = shared_ + layout_.first_value() + point;
    run_program(
        program,
        ProgramInputs<Lane<T>>{
            .coordinates = {&term_.points(first_point_ + (exists(point) ? point : 0), 0), 1},
            .jets = {&outputs(0, point), outputs.row_stride},
            .variables = reinterpret_cast<const T*>(network_.parameters + network_.weights),
            .stride = layout_.points,
            .width = 1},
        values);
    return {values, layout_.points};
  }

  [[nodiscard]] PINN_HOST_DEVICE bool exists(int point) const {
    return first_point_ + point < term_.count;
  }

  /// Sets a point's jets in `matrix` to `value(i)`, with i counting the channels of all neurons.
  template <class Value>
  PINN_HOST_DEVICE void fill(const Matrix& matrix, int point, const Value& value) const {
    for (int neuron = 0, i = 0; neuron < matrix.rows; ++neuron) {
      for (int column = point; column < matrix.columns; column += layout_.points) {
        matrix(neuron, column) = value(i++);
      }
    }
  }

  PINN_HOST_DEVICE void make_inputs() const {
    block_.share(layout_.points, [&](int point) {
      const Jet<Lane<T>> values = interpret(term_.inputs, point);
      fill(inputs_of(layer(0)), point, [&](int i) { return values[term_.inputs.results[i]]; });
    });
    block_.synchronize();
  }

  PINN_HOST_DEVICE void multiply(const LayerView& layer) const {
    for (const Block& part : layer.blocks) {
      BlockProduct<T>{outputs_of(layer).some_rows(part.first_output, part.outputs),
                      matrix_of(part, network_.parameters),
                      inputs_of(layer).some_rows(part.first_input, part.inputs)}(block_);
    }
    block_.synchronize();
  }

  PINN_HOST_DEVICE void activate(const LayerView& layer, const LayerView& next) const {
    for_each_jet(outputs_of(layer), inputs_of(next), [&](int neuron, auto z, auto result) {
      activate_jet(network_.activation, term_.channels, network_.parameters[layer.biases + neuron],
                   z, result);
    });
  }

  /// Adds up the losses and the derivatives by the variables, and replaces the network's outputs
  /// with their adjoints.
  PINN_HOST_DEVICE void make_residuals(const LayerView& last) const {
    const auto equations = static_cast<int>(term_.weights.size());
    const Matrix outputs = outputs_of(last);
    const Matrix summands{shared_ + layout_.first_summand(), layout_.summands, layout_.points,
                          layout_.points};
    block_.share(layout_.points, [&](int point) {
      for (int i = 0; i < outputs.rows; ++i) {
        outputs(i, point) += network_.parameters[last.biases + i];
      }
      const Jet<Lane<T>> values = interpret(term_.residuals, point);
      const auto result = [&](int i) {
        return exists(point) ? values[term_.residuals.results[i]] : Lane<T>(0);
      };
      for (int i = 0; i < summands.rows; ++i) {
        summands(i, point) = i < equations ? term_.weights[i] * result(i) * result(i) : result(i);
      }
      fill(outputs, point, [&](int i) { return result(summands.rows + i); });
    });
    block_.synchronize();
    Lane<T>* const variables = sums_ + network_.weights;
    add_values(summands.some_rows(0, equations),
               variables + network_.variables + term_.first_equation);
    add_values(summands.some_rows(equations, summands.rows - equations), variables);
    block_.synchronize();
  }

  /// Adds the sum over the points of each row's first channel to `sums`.
  PINN_HOST_DEVICE void add_values(const Matrix& matrix, Lane<T>* sums) const {
    block_.share(matrix.rows, [&](int row) {
      Lane<T> sum(0);
      for (int point = 0; point < layout_.points; ++point) sum += matrix(row, point);
      sums[row] += sum;
    });
  }

  PINN_HOST_DEVICE void add_to_gradient(const LayerView& layer, const Matrix& adjoints) const {
    add_values(adjoints, sums_ + layer.biases);
    for (const Block& part : layer.blocks) {
      BlockProduct<T>{matrix_of(part, sums_), adjoints.some_rows(part.first_output, part.outputs),
                      inputs_of(layer).some_rows(part.first_input, part.inputs).transposed(),
                      /*accumulate=*/true}(block_);
    }
    block_.synchronize();
  }

  /// Replaces the inputs of `layer` with the adjoints of the outputs of the layer `before`.
  PINN_HOST_DEVICE void pull(const LayerView& before, const LayerView& layer,
                             const Matrix& adjoints) const {
    for (const Block& part : layer.blocks) {
      BlockProduct<T>{inputs_of(layer).some_rows(part.first_input, part.inputs),
                      matrix_of(part, network_.parameters).transposed(),
                      adjoints.some_rows(part.first_output, part.outputs)}(block_);
    }
    block_.synchronize();
    for_each_jet(outputs_of(before), inputs_of(layer), [&](int, auto slope, auto adjoint) {
      pull_back(term_.channels, slope, adjoint);
      pull_higher(term_.channels.higher, slope, adjoint);
    });
  }

  const ThreadBlock& block_;
  const NetworkView<T>& network_;
  const TermView<T>& term_;
  TileLayout layout_;
  Index first_point_;
  Lane<T>* shared_;
  Lane<T>* sums_;
};

/// A kernel in which the blocks take the tiles of all terms in turn. Each block has a row of `sums`
/// for its gradient and its losses, so the result does not depend on the order in which they run.
template <class T>
struct SweepTiles {
  NetworkView<T> network;
  std::span<const TermView<T>> terms;
  SmallMatrix<Lane<T>> sums;

  PINN_HOST_DEVICE void operator()(const ThreadBlock& block) const {
    block.share(sums.columns, [&](int i) { sums(block.number, i) = Lane<T>(0); });
    Index tile = block.number;
    for (const TermView<T>& term : terms) {
      for (; tile < term.end_tile; tile += sums.rows) {
        TileSweep<T>(block, network, term, tile, &sums(block.number, 0)).run();
      }
    }
  }
};

/// A kernel that adds up the rows of `sums` into the gradient and the losses. A block takes `width`
/// columns, each in `parts`.
template <class T>
struct SumBlocks {
  static constexpr int width = 32;
  static constexpr int parts = BlockGrid::threads / width;

  SmallMatrix<Lane<T>> sums;
  std::span<Lane<T>> gradient;
  Lane<T>* losses;

  [[nodiscard]] BlockGrid grid() const {
    return {(sums.columns + width - 1) / width, sizeof(T) * width * parts};
  }

  PINN_HOST_DEVICE void operator()(const ThreadBlock& block) const {
    const int first = block.number * width;
    const int columns = sums.columns - first < width ? sums.columns - first : width;
    const SmallMatrix<Lane<T>> partial{static_cast<Lane<T>*>(block.shared), parts, width, width};
    block.share(parts * columns, [&](int index) {
      Lane<T> sum(0);
      for (int row = index / columns; row < sums.rows; row += parts) {
        sum += sums(row, first + index % columns);
      }
      partial(index / columns, index % columns) = sum;
    });
    block.synchronize();
    block.share(columns, [&](int column) {
      Lane<T> sum(0);
      for (int part = 0; part < parts; ++part) sum += partial(part, column);
      const std::size_t place = first + column;
      (place < gradient.size() ? gradient[place] : losses[place - gradient.size()]) = sum;
    });
  }
};

}  // namespace pinn::detail
