#include <algorithm>
#include <utility>

#include <ATen/ops/bmm.h>

#include <pinn/derivatives/detail/layerwise/bodies.hpp>
#include <pinn/derivatives/detail/layerwise/passes.hpp>
#include <pinn/derivatives/detail/layerwise/uploads.hpp>
#include <pinn/detail/launch.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {
namespace {

// A matrix of jets is viewed as (tiles, neurons, channels · points of a tile).

Tensor inputs_of(const Block& block, const Tensor& jets) {
  return jets.narrow(1, block.first_input, block.inputs);
}

Tensor outputs_of(const Block& block, const Tensor& jets) {
  return jets.narrow(1, block.first_output, block.outputs);
}

/// Returns a skip's α, or its gradient, in a shape that broadcasts over a matrix of jets.
Tensor share_by_tile(const Layer& layer, const Tensor& parameters) {
  return share_of(layer, parameters).unsqueeze(1).unsqueeze(2);
}

/// Builds the command list for one job.
template <class T>
class CommandBuilder {
 public:
  CommandBuilder(const DeviceJob& job, std::int64_t workspace_bytes)
      : job_(job),
        network_(job.network),
        plan_(job.plans.front()),
        last_(std::ssize(network_.layers) - 1),
        terms_(plan_.weights().numel()),
        block_(points_within(workspace_bytes)),
        workspace_(job.points.new_empty({rows_needed() * block_})),
        ones_(job.points.new_ones({block_})),
        channels_(uploads_.of(plan_.channels())),
        input_programs_(upload_programs(&Tables::inputs)),
        residual_programs_(upload_programs(&Tables::residuals)) {
    for (const Tables& plan : job.plans) uploads_.keep(plan.memory());
    uploads_.keep({workspace_, job.parameters, job.points, job.plan_of_tile, job.residuals});
  }

  CommandList write() && {
    if (network_.is_factorized) multiply_out_weights();
    for (Index first = 0; first < job_.points.size(0); first += block_) {
      start_block(first);
      forward();
      if (job_.gradient.defined() || job_.factors.defined()) backward();
    }
    return std::move(commands_);
  }

 private:
  static Lane<T>* lanes(const Tensor& tensor) { return lanes_of<T>(tensor).data(); }

  [[nodiscard]] const Layer& layer(Index l) const { return network_.layers[l]; }

  [[nodiscard]] Index program_rows() const {
    Index rows = 0;
    for (const Tables& plan : job_.plans) {
      rows = std::max({rows, std::ssize(plan.inputs().steps), std::ssize(plan.residuals().steps)});
    }
    return rows;
  }

  /// Returns how many numbers the workspace holds for each point.
  [[nodiscard]] Index rows_needed() const {
    Index neurons = 2 * network_.gate_width;
    for (const Layer& layer : network_.layers) {
      neurons += layer.inputs + (layer.junction == Junction::direct ? 1 : 2) * layer.outputs;
    }
    return neurons * plan_.channels().count() + program_rows() + terms_ + plan_.variables();
  }

  /// Returns the size of a block: the whole tiles that fit in this many bytes, and at least one.
  [[nodiscard]] Index points_within(std::int64_t bytes) const {
    const Index unit = std::max<Index>(job_.tile, 1);
    return std::clamp<Index>(bytes / (rows_needed() * sizeof(T)) / unit * unit, unit,
                             job_.points.size(0));
  }

  const ProgramView* upload_programs(ProgramView (Tables::*program)() const) {
    if (!job_.plan_of_tile.defined()) return nullptr;
    std::vector<ProgramView> programs(job_.plans.size());
    std::ranges::transform(job_.plans, programs.begin(), program);
    return uploads_.of(programs).data();
  }

  template <class Work>
  void add(Phase phase, Work work) {
    commands_.push_back({phase, std::move(work)});
  }

  template <class Body>
  void kernel(Phase phase, Index count, Body body) {
    add(phase, [=, uploads = uploads_] { launch(uploads.device(), count, body); });
  }

  void product(Phase phase, Tensor result, const Tensor& left, const Tensor& right) {
    add(phase, [=]() mutable { at::bmm_out(result, left, right); });
  }

  /// Adds the sums over each tile's points of `matrix` (tiles, rows, points) to `sums`.
  void add_row_sums(Phase phase, const Tensor& sums, const Tensor& matrix) {
    const Tensor ones = ones_.slice(0, 0, count_).view({-1, tile_, 1});
    add(phase, [=, column = sums.unsqueeze(2)] { column.baddbmm_(matrix, ones); });
  }

  /// Returns the rows of `by_tile` that belong to the current block.
  [[nodiscard]] Tensor of_block(const Tensor& by_tile) const {
    return job_.tile == 0 ? by_tile : by_tile.narrow(0, first_ / tile_, count_ / tile_);
  }

  [[nodiscard]] Jets<T> jets(const Tensor& matrix) const {
    return {lanes(matrix), plan_.channels().count(), count_, tile_};
  }

  [[nodiscard]] Strided<const Lane<T>> biases(Index l) const {
    return {lanes(biases_of(layer(l), parameters_)), parameters_.stride(0)};
  }

  [[nodiscard]] Interpreter<T> interpreter(ProgramView program, const ProgramView* programs) const {
    const Tensor& choices = job_.plan_of_tile;
    return {.program = program,
            .points = {lanes(job_.points[first_]), job_.points.size(1)},
            .outputs = jets(outputs_.back()),
            .variables = parameters_.const_data_ptr<T>() + network_.parameters,
            .values = lanes(program_values_),
            .steps = program_rows(),
            .programs = programs,
            .program_of_tile =
                choices.defined() ? of_block(choices).template const_data_ptr<int>() : nullptr};
  }

  void multiply_out_weights() {
    matrices_ = job_.parameters.new_empty(job_.parameters.sizes());
    for (const Layer& layer : network_.layers) {
      for (const Block& block : layer.blocks) {
        add(Phase::forward,
            [result = weights_of(block, matrices_), vectors = weights_of(block, job_.parameters),
             scales = scales_of(layer, block, job_.parameters)] {
              result.copy_(vectors).mul_(scales);
            });
      }
    }
  }

  void start_block(Index first) {
    first_ = first;
    count_ = std::min(block_, job_.points.size(0) - first);
    tile_ = job_.tile == 0 ? count_ : job_.tile;
    parameters_ = of_block(job_.parameters);
    if (job_.gradient.defined()) gradient_ = of_block(job_.gradient);
    Index used = 0;
    const auto take = [&](Index rows, Index channels) {
      const Index start = std::exchange(used, used + rows * channels * count_);
      return workspace_.slice(0, start, used)
          .view({rows, count_ / tile_, channels * tile_})
          .transpose(0, 1);
    };
    const Index channels = plan_.channels().count();
    inputs_.clear();
    outputs_.clear();
    for (const Layer& layer : network_.layers) {
      inputs_.push_back(take(layer.inputs, channels));
      outputs_.push_back(take(layer.outputs, channels));
    }
    activated_ = outputs_;
    for (Index l = 0; l < last_; ++l) {
      const bool is_direct = layer(l).junction == Junction::direct;
      activated_[l] = is_direct ? inputs_[l + 1] : take(layer(l).outputs, channels);
    }
    encoder_sums_ = take(2 * network_.gate_width, channels);
    program_values_ = take(program_rows(), 1);
    summands_ = take(terms_ + plan_.variables(), 1);
  }

  [[nodiscard]] Tensor encoders() const { return activated_[0].slice(1, network_.gate_width); }

  void pass_gate(Phase phase, Index l, Jets<T> sums) {
    kernel(phase, network_.gate_width * count_,
           PassGate<T>{channels_, network_.gate_width, jets(activated_[l]), jets(encoders()),
                       jets(inputs_[l + 1]), sums});
  }

  void push_junction(Index l) {
    if (layer(l).junction == Junction::gate) pass_gate(Phase::forward, l, {});
    if (layer(l).junction != Junction::skip) return;
    add(Phase::forward, [result = inputs_[l + 1], skipping = inputs_[layer(l).skip_start],
                         h = activated_[l], alpha = share_by_tile(layer(l), parameters_)] {
      result.copy_(skipping).addcmul_(h.sub_(skipping), alpha);
    });
  }

  /// Pulls the adjoints back through the gate or skip after layer `l`. The forward pass of a skip
  /// has left h − x in place of h.
  void pull_junction(Index l) {
    if (layer(l).junction == Junction::gate) pass_gate(Phase::backward, l, jets(encoder_sums_));
    if (l == 0 && network_.gate_width > 0) {
      add(Phase::backward, [to = encoders(), sums = encoder_sums_] { to.copy_(sums); });
    }
    if (layer(l).junction != Junction::skip) return;
    const Tensor adjoints = inputs_[l + 1];
    if (const Index next = layer(l).next_skip; next != 0) {
      add(Phase::backward,
          [=, later = inputs_[next + 1], alpha = share_by_tile(layer(next), parameters_)] {
            adjoints.add_(later).addcmul_(later, alpha, -1);
          });
    }
    const Tensor change = activated_[l];
    const Tensor by_point = summands_.slice(1, 0, 1);
    add(Phase::backward, [=, tile = tile_] {
      by_point.copy_(change.mul_(adjoints).unflatten(2, {-1, tile}).sum({1, 2}).unsqueeze(1));
    });
    add_to_gradient(layer(l).share, by_point);
    add(Phase::backward,
        [=, alpha = share_by_tile(layer(l), parameters_)] { change.copy_(adjoints).mul_(alpha); });
  }

  /// Writes a matrix of jets as the next columns of the factors, channel after channel.
  void write_factors(const Tensor& matrix) {
    const Tensor from = matrix.unflatten(2, {-1, tile_}).permute({0, 3, 2, 1});
    const Index columns = from.size(2) * from.size(3);
    const Tensor to = job_.factors.narrow(0, first_, count_)
                          .narrow(1, factors_written_, columns)
                          .view(from.sizes());
    factors_written_ += columns;
    add(Phase::backward, [=] { to.copy_(from); });
  }

  /// Adds the derivatives (tiles, parameters, points) by the parameters from `first` on to the
  /// gradient, or writes them as factors.
  void add_to_gradient(Index first, const Tensor& by_point) {
    if (job_.factors.defined()) return write_factors(by_point);
    add_row_sums(Phase::backward, gradient_.narrow(1, first, by_point.size(1)), by_point);
  }

  /// Adds a layer's part to the gradient, or writes its factors.
  void add_layer(Index l) {
    if (job_.factors.defined()) {
      write_factors(inputs_[l]);
      write_factors(activated_[l]);
      return;
    }
    add_to_gradient(layer(l).biases, activated_[l].slice(2, 0, tile_));
    for (const Block& block : layer(l).blocks) {
      const Tensor sums = weights_of(block, gradient_);
      const Tensor adjoints = outputs_of(block, activated_[l]);
      const Tensor inputs = inputs_of(block, inputs_[l]).mT();
      if (!network_.is_factorized) {
        add(Phase::backward, [=] { sums.baddbmm_(adjoints, inputs); });
        continue;
      }
      add(Phase::backward, [=, vectors = weights_of(block, parameters_),
                            scales = scales_of(layer(l), block, parameters_),
                            of_scales = scales_of(layer(l), block, gradient_)] {
        const Tensor gradient = adjoints.bmm(inputs);
        sums.addcmul_(gradient, scales);
        of_scales.add_(gradient.mul_(vectors).sum(2, /*keepdim=*/true));
      });
    }
  }

  void forward() {
    kernel(Phase::forward, count_,
           MakeInputs<T>{interpreter(plan_.inputs(), input_programs_), jets(inputs_[0])});
    for (Index l = 0; l <= last_; ++l) {
      for (const Block& block : layer(l).blocks) {
        product(Phase::forward, outputs_of(block, outputs_[l]),
                weights_of(block, of_block(matrices_)), inputs_of(block, inputs_[l]));
      }
      if (l == last_) break;
      kernel(Phase::forward, layer(l).outputs * count_,
             Activate<T>{.activation = network_.activation,
                         .channels = channels_,
                         .biases = biases(l),
                         .derivatives = jets(outputs_[l]),
                         .results = jets(activated_[l])});
      push_junction(l);
    }
    const Tensor& residuals = job_.residuals;
    kernel(Phase::forward, count_,
           MakeResiduals<T>{
               .interpreter = interpreter(plan_.residuals(), residual_programs_),
               .biases = biases(last_),
               .outputs = layer(last_).outputs,
               .weights = {lanes(plan_.weights()), static_cast<std::size_t>(terms_)},
               .variables = plan_.variables(),
               .summands = {lanes(summands_), count_},
               .residuals = {residuals.defined() ? lanes(residuals[first_]) : nullptr, terms_}});
    if (!job_.losses.defined()) return;
    add_row_sums(Phase::forward, job_.losses.unsqueeze(0), summands_.slice(1, 0, terms_));
  }

  /// Adds the commands of the backward pass. A layer's inputs are overwritten with their adjoints
  /// once they have served for its gradient.
  void backward() {
    factors_written_ = 0;
    if (network_.gate_width > 0) add(Phase::backward, [sums = encoder_sums_] { sums.zero_(); });
    if (plan_.variables() > 0) add_to_gradient(network_.parameters, summands_.slice(1, terms_));
    for (Index l = last_; l > 0; --l) {
      add_layer(l);
      for (const Block& block : layer(l).blocks) {
        product(Phase::backward, inputs_of(block, inputs_[l]),
                weights_of(block, of_block(matrices_)).mT(), outputs_of(block, activated_[l]));
      }
      pull_junction(l - 1);
      kernel(Phase::backward, layer(l - 1).outputs * count_,
             ActivationAdjoint<T>{channels_, jets(outputs_[l - 1]), jets(activated_[l - 1])});
    }
    add_layer(0);
  }

  const DeviceJob& job_;
  const Architecture& network_;
  /// The first plan, which stands for all in everything but their programs.
  const Tables& plan_;
  Index last_;
  Index terms_;
  Index block_;
  Tensor workspace_;
  Tensor ones_;
  Uploads uploads_{workspace_.device()};
  ChannelsView channels_;
  const ProgramView* input_programs_;
  const ProgramView* residual_programs_;
  /// The weight matrices, at their offsets in the parameters, multiplied out if factorised.
  Tensor matrices_ = job_.parameters;
  CommandList commands_;

  // The current block: its range of points, its tiles' rows, and its parts of the workspace.
  Index first_ = 0;
  Index count_ = 0;
  Index tile_ = 0;
  Index factors_written_ = 0;
  Tensor parameters_;
  Tensor gradient_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  /// Each layer's activated jets, and later its adjoints, as `LayerLayout::activated` describes.
  std::vector<Tensor> activated_;
  Tensor encoder_sums_;
  Tensor program_values_;
  Tensor summands_;
};

}  // namespace

CommandList passes_for(const DeviceJob& job, std::int64_t workspace_bytes) {
  CommandList commands;
  with_number_type(job.points,
                   [&]<class T>(T) { commands = CommandBuilder<T>(job, workspace_bytes).write(); });
  return commands;
}

}  // namespace pinn::detail
