// One thread's pass over its points. Each tile goes forward through the network, through the
// residuals, and back, while it is still in the cache.
#pragma once

#include <pinn/derivatives/detail/kernels/activate.hpp>
#include <pinn/derivatives/detail/kernels/interpreter.hpp>
#include <pinn/derivatives/detail/kernels/junctions.hpp>
#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/derivatives/detail/kernels/product.hpp>

namespace pinn::detail {

template <class V>
class Sweep {
  using T = typename V::value_type;
  static constexpr Index lanes = V::size;

 public:
  explicit Sweep(const Job<T>& job)
      : job_(job),
        layout_(job.layout),
        channels_(job.plan.channels),
        memory_(static_cast<V*>(job.workspace)),
        last_(std::ssize(job.network.layers) - 1) {}

  void run() {
    const bool with_gradient = job_.gradient != nullptr;
    if (job_.laps != nullptr) lap_start_ = job_.laps->clock();
    for (Index i = 0; i < layout_.sums_end; ++i) memory_[i] = V(0);
    if (job_.network.is_factorized) multiply_out_weights();
    for (first_ = 0; first_ < job_.count; first_ += points_) {
      load_tile();
      forward();
      evaluate_residuals();
      lap(&Laps::forward);
      if (with_gradient || job_.factors != nullptr) backward();
      lap(&Laps::backward);
    }
    for (Index l = 0; with_gradient && l <= last_; ++l) hand_over_gradient(l);
    lap(&Laps::backward);
  }

 private:
  static T* scalars(V* vectors) { return reinterpret_cast<T*>(vectors); }

  void lap(double Laps::* way) {
    if (job_.laps == nullptr) return;
    const double time = job_.laps->clock();
    job_.laps->*way += time - lap_start_;
    lap_start_ = time;
  }

  [[nodiscard]] Index columns() const { return channels_.count() * width_; }
  [[nodiscard]] const Layer& layer(Index l) const { return job_.network.layers[l]; }
  [[nodiscard]] const LayerLayout& place(Index l) const { return layout_.layers[l]; }
  [[nodiscard]] Strided<V> matrix(Index offset) const {
    return {memory_ + offset, layout_.row_stride};
  }
  [[nodiscard]] Strided<V> inputs_of(Index l, const Block& block) const {
    return matrix(place(l).inputs).from(block.first_input, 0);
  }
  /// The matrix in which the backward pass leaves the adjoints of the outputs of layer `l`.
  [[nodiscard]] Strided<V> adjoints(Index l) const { return matrix(place(l).activated); }
  /// The neurons of the hidden layer `l`, on which the activation acts.
  [[nodiscard]] Neurons<V> neurons(Index l) const {
    return {memory_ + place(l).outputs, memory_ + place(l).activated, layout_.row_stride, width_,
            layer(l).outputs};
  }
  [[nodiscard]] V* value_of(int step) const {
    return memory_ + layout_.program_values + step * width_;
  }

  void multiply_out_weights() {
    T* const products = scalars(memory_ + layout_.weights);
    for (const Layer& layer : job_.network.layers) {
      for (const Block& block : layer.blocks) {
        for (Index neuron = 0; neuron < block.outputs; ++neuron) {
          const T scale = job_.parameters[layer.scales + block.first_output + neuron];
          const Index row = block.weights + neuron * block.inputs;
          for (Index i = row; i < row + block.inputs; ++i) products[i] = scale * job_.parameters[i];
        }
      }
    }
    weights_ = products;
  }

  /// Loads the next tile's coordinates. Spare lanes of the last vector repeat the last point, so
  /// they are finite wherever that point is.
  void load_tile() {
    const Index left = job_.count - first_;
    points_ = left < layout_.tile_width * lanes ? left : layout_.tile_width * lanes;
    width_ = (points_ + lanes - 1) / lanes;
    T* coordinate = scalars(memory_ + layout_.coordinates);
    for (int axis = 0; axis < job_.dim; ++axis) {
      for (Index i = 0; i < width_ * lanes; ++i) {
        *coordinate++ = job_.points[(first_ + (i < points_ ? i : points_ - 1)) * job_.dim + axis];
      }
    }
    V* constant = memory_ + layout_.coordinates + job_.dim * width_;
    for (int column = 0; column < job_.constant_count; ++column) {
      for (Index i = 0; i < width_; ++i) *constant++ = V(static_cast<T>(job_.constants[column]));
    }
  }

  void interpret(const Program& program) {
    const ProgramInputs<V> inputs{.coordinates = {memory_ + layout_.coordinates, width_},
                                  .jets = matrix(place(last_).outputs),
                                  .variables = job_.parameters + job_.network.parameters,
                                  .stride = width_,
                                  .width = width_};
    run_program(program, inputs, value_of(0));
  }

  /// Copies a program's results, one for each channel of each neuron, into a matrix of jets.
  void gather(const int* results, Index neurons, Strided<V> jets) const {
    for (Index neuron = 0; neuron < neurons; ++neuron) {
      for (Index column = 0; column < columns(); column += width_) {
        const V* result = value_of(*results++);
        for (Index i = 0; i < width_; ++i) jets(neuron, column + i) = result[i];
      }
    }
  }

  void forward() {
    interpret(job_.plan.inputs);
    gather(job_.plan.inputs.results.data(), layer(0).inputs, matrix(place(0).inputs));
    for (Index l = 0; l <= last_; ++l) {
      for (const Block& block : layer(l).blocks) {
        multiply<V, T>({.left = {weights_ + block.weights, block.inputs},
                        .right = {inputs_of(l, block).data, layout_.row_stride},
                        .result = matrix(place(l).outputs).from(block.first_output, 0),
                        .rows = block.outputs,
                        .columns = columns(),
                        .depth = block.inputs});
      }
      if (l < last_) {
        activate(job_.network.activation, channels_, neurons(l), job_.parameters + layer(l).biases);
      }
      if (layer(l).junction != Junction::direct) Junctions<V>(job_, width_).push(l);
    }
    const Strided<V> outputs = matrix(place(last_).outputs);
    for (Index neuron = 0; neuron < layer(last_).outputs; ++neuron) {
      const V bias(job_.parameters[layer(last_).biases + neuron]);
      for (Index i = 0; i < width_; ++i) outputs(neuron, i) += bias;
    }
  }

  void evaluate_residuals() {
    const Plan& plan = job_.plan;
    interpret(plan.residuals);
    for (int term = 0; term < plan.terms; ++term) {
      const T* residuals = scalars(value_of(plan.residuals.results[term]));
      double squares = 0;
#pragma omp simd reduction(+ : squares)
      for (Index i = 0; i < points_; ++i) {
        squares += static_cast<double>(residuals[i]) * residuals[i];
      }
      job_.squares[term] += squares;
      for (Index i = 0; job_.residuals != nullptr && i < points_; ++i) {
        job_.residuals[(first_ + i) * plan.terms + term] = residuals[i];
      }
    }
  }

  /// Sets the last layer's adjoints, with zeros in the spare lanes, and adds to its biases'
  /// gradient.
  void seed_adjoints() {
    const Plan& plan = job_.plan;
    gather(&plan.residuals.results[plan.terms + plan.variables], layer(last_).outputs,
           adjoints(last_));
    for (Index neuron = 0; neuron < layer(last_).outputs; ++neuron) {
      for (Index column = 0; column < columns(); column += width_) {
        T* adjoint = scalars(&adjoints(last_)(neuron, column));
        for (Index i = points_; i < width_ * lanes; ++i) adjoint[i] = 0;
      }
      V& bias_sum = memory_[place(last_).bias_sums + neuron];
      for (Index i = 0; i < width_; ++i) bias_sum += adjoints(last_)(neuron, i);
    }
  }

  /// Writes the next column of the factors for the tile's points.
  void write_factor(const T* by_point) {
    T* column = job_.factors + first_ * job_.factor_count + factors_written_++;
    for (Index i = 0; i < points_; ++i) column[i * job_.factor_count] = by_point[i];
  }

  void write_factors(Strided<V> jets, Index neurons) {
    for (Index column = 0; column < columns(); column += width_) {
      for (Index neuron = 0; neuron < neurons; ++neuron) {
        write_factor(scalars(&jets(neuron, column)));
      }
    }
  }

  /// Adds the derivatives by one parameter at the tile's points to the gradient, or writes them as
  /// a column of the factors.
  void add_to_gradient(Index parameter, V* by_point) {
    const T* gradient = scalars(by_point);
    if (job_.factors != nullptr) return write_factor(gradient);
    T sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index i = 0; i < points_; ++i) sum += gradient[i];
    job_.gradient[parameter] += sum;
  }

  void pull_junction(Index l) {
    const Junctions<V> junctions(job_, width_);
    junctions.pull(l);
    if (layer(l).junction == Junction::skip) {
      add_to_gradient(layer(l).share, junctions.gradient_of_share());
    }
  }

  void backward() {
    const Plan& plan = job_.plan;
    factors_written_ = 0;
    for (int i = 0; i < plan.variables; ++i) {
      add_to_gradient(job_.network.parameters + i,
                      value_of(plan.residuals.results[plan.terms + i]));
    }
    seed_adjoints();
    for (Index l = last_; l > 0; --l) {
      add_to_sums(l);
      for (const Block& block : layer(l).blocks) {
        multiply<V, T>({.left = {weights_ + block.weights, 1, block.inputs},
                        .right = {&adjoints(l)(block.first_output, 0), layout_.row_stride},
                        .result = inputs_of(l, block),
                        .rows = block.inputs,
                        .columns = columns(),
                        .depth = block.outputs});
      }
      if (layer(l - 1).junction != Junction::direct) pull_junction(l - 1);
      activation_adjoint(channels_, neurons(l - 1), memory_ + place(l - 1).bias_sums);
    }
    add_to_sums(0);
  }

  void add_to_sums(Index l) {
    if (job_.factors != nullptr) {
      write_factors(matrix(place(l).inputs), layer(l).inputs);
      write_factors(adjoints(l), layer(l).outputs);
      return;
    }
    const WeightSums* sums = place(l).weight_sums.data();
    for (const Block& block : layer(l).blocks) {
      add_to_sums(block, inputs_of(l, block), &adjoints(l)(block.first_output, 0), *sums++);
    }
  }

  /// Adds this tile's part of the gradient of a block's weights: adjoints · inputsᵀ.
  void add_to_sums(const Block& block, Strided<V> inputs, V* adjoints, WeightSums sums) {
    const Strided<V> result{memory_ + sums.offset, sums.columns()};
    if (sums.packed > 0) {
      multiply<V, T>({.left = {scalars(adjoints), layout_.row_stride * lanes},
                      .right = {transposed(inputs, sums.packed), sums.packed},
                      .result = result,
                      .rows = block.outputs,
                      .columns = sums.packed,
                      .depth = columns() * lanes,
                      .accumulate = true});
    }
    if (sums.by_lane > 0) {
      multiply<V, V>({.left = {adjoints, layout_.row_stride},
                      .right = {&inputs(sums.packed * lanes, 0), 1, layout_.row_stride},
                      .result = result.from(0, sums.packed),
                      .rows = block.outputs,
                      .columns = sums.by_lane,
                      .depth = columns(),
                      .accumulate = true});
    }
  }

  V* transposed(Strided<V> from, Index squares) {
    const Strided<V> to{memory_ + layout_.transposed, squares};
    for (Index square = 0; square < squares; ++square) {
      for (Index column = 0; column < columns(); ++column) {
        transpose_square(&from(square * lanes, column), from.row_stride,
                         &to(column * lanes, square), to.row_stride);
      }
    }
    return to.data;
  }

  void hand_over(const Layer& layer, const Block& block, WeightSums where) {
    const Index inputs = block.inputs;
    for (Index neuron = 0; neuron < block.outputs; ++neuron) {
      const Index row = block.weights + neuron * inputs;
      V* sums = memory_ + where.offset + neuron * where.columns();
      T* const gradient = scalars(sums);
      // Each total lands in a vector that has been read by then.
      for (Index i = 0; i < where.by_lane; ++i) {
        gradient[where.packed * lanes + i] = total(sums[where.packed + i]);
      }
      T scale = 1;
      if (job_.network.is_factorized) {
        const Index own = layer.scales + block.first_output + neuron;
        scale = job_.parameters[own];
        for (Index i = 0; i < inputs; ++i) {
          job_.gradient[own] += gradient[i] * job_.parameters[row + i];
        }
      }
      for (Index i = 0; i < inputs; ++i) job_.gradient[row + i] += scale * gradient[i];
    }
  }

  void hand_over_gradient(Index l) {
    const WeightSums* sums = place(l).weight_sums.data();
    for (const Block& block : layer(l).blocks) hand_over(layer(l), block, *sums++);
    for (Index neuron = 0; neuron < layer(l).outputs; ++neuron) {
      job_.gradient[layer(l).biases + neuron] += total(memory_[place(l).bias_sums + neuron]);
    }
  }

  const Job<T>& job_;
  const Layout& layout_;
  const Channels& channels_;
  V* memory_;
  Index last_;
  const T* weights_ = job_.parameters;
  // The current tile: its first point, its number of points, and the number of vectors they take.
  Index first_ = 0;
  Index points_ = 0;
  Index width_ = 0;
  Index factors_written_ = 0;
  double lap_start_ = 0;
};

}  // namespace pinn::detail
