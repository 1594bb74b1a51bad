#include <algorithm>
#include <utility>

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/ones.h>

#include <pinn/derivatives/detail/layerwise/bodies.hpp>
#include <pinn/derivatives/detail/layerwise/layerwise.hpp>
#include <pinn/detail/launch.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {
namespace {

Tensor inputs_of(const Block& block, const Tensor& jets) {
  return jets.narrow(0, block.first_input, block.inputs);
}

Tensor outputs_of(const Block& block, const Tensor& jets) {
  return jets.narrow(0, block.first_output, block.outputs);
}

/// Builds the command list for one request.
template <class T>
class CommandBuilder {
 public:
  CommandBuilder(const Planning& planning, const Request& request, const Tables& tables,
                 std::int64_t workspace_bytes)
      : network_(planning.network()),
        plan_(planning.plan()),
        tables_(tables),
        request_(request),
        last_(std::ssize(network_.layers) - 1),
        block_(std::clamp<Index>(workspace_bytes / (rows_needed() * sizeof(T)), 1,
                                 request.points.size(0))),
        workspace_(at::empty({rows_needed() * block_}, request.parameters.options())),
        ones_(at::ones({block_}, workspace_.options())),
        channels_(upload(plan_.channels)),
        inputs_program_(tables.inputs()),
        residuals_program_(tables.residuals()),
        weights_(lanes(tables.weights()), request.weights.size()) {
    std::ranges::copy(tables.memory(), std::back_inserter(*owned_));
    owned_->insert(owned_->end(),
                   {workspace_, request.parameters, request.points, request.residuals});
  }

  CommandList write() && {
    if (network_.is_factorized) multiply_out_weights();
    for (Index first = 0; first < request_.points.size(0); first += block_) {
      start_block(first);
      forward();
      if (request_.gradient.defined()) backward();
    }
    return std::move(commands_);
  }

 private:
  static Lane<T>* lanes(const Tensor& tensor) { return static_cast<Lane<T>*>(tensor.data_ptr()); }

  [[nodiscard]] const Layer& layer(Index l) const { return network_.layers[l]; }
  [[nodiscard]] Index program_rows() const {
    return std::max(std::ssize(tables_.inputs().steps), std::ssize(tables_.residuals().steps));
  }
  /// Returns how many numbers the workspace holds for each point.
  [[nodiscard]] Index rows_needed() const {
    Index neurons = 2 * network_.gate_width;
    for (const Layer& layer : network_.layers) {
      neurons += layer.inputs + (layer.junction == Junction::direct ? 1 : 2) * layer.outputs;
    }
    return neurons * plan_.channels.count() + program_rows() + plan_.terms + plan_.variables;
  }

  template <class Item>
  std::span<const Item> upload(std::vector<Item> items) {
    const std::int64_t bytes = items.size() * sizeof(Item);
    const Tensor& copy = owned_->emplace_back(
        copy_to(workspace_.device(), at::from_blob(items.data(), {bytes}, at::kByte)));
    return {static_cast<const Item*>(copy.const_data_ptr()), items.size()};
  }

  ChannelsView upload(const Channels& channels) {
    std::vector<std::span<const ChannelPair>> sums(channels.sums.size());
    std::ranges::transform(channels.sums, sums.begin(), [&](auto& pairs) { return upload(pairs); });
    return {
        .axes = channels.first_sum() - 1, .sums = upload(sums), .higher = upload(channels.higher)};
  }

  template <class Body>
  void kernel(Phase phase, Index count, Body body) {
    commands_.push_back({phase, [=, device = workspace_.device(), owned = owned_] {
                           launch(device, count, body);
                         }});
  }

  void product(Phase phase, Tensor result, const Tensor& left, const Tensor& right) {
    commands_.push_back({phase, [=]() mutable { at::mm_out(result, left, right); }});
  }

  void add_row_sums(Phase phase, const Tensor& sums, const Tensor& matrix) {
    commands_.push_back(
        {phase, [=, ones = ones_.slice(0, 0, count_)] { sums.addmv_(matrix, ones); }});
  }

  [[nodiscard]] Jets<T> jets(const Tensor& matrix) const {
    return {.data = lanes(matrix), .channels = plan_.channels.count(), .points = count_};
  }

  [[nodiscard]] Interpreter<T> interpreter(ProgramView program) const {
    return {.program = program,
            .points = {lanes(request_.points[first_]), request_.points.size(1)},
            .outputs = jets(outputs_.back()),
            .variables = request_.parameters.const_data_ptr<T>() + network_.parameters,
            .values = lanes(program_values_)};
  }

  void multiply_out_weights() {
    matrices_ = at::empty(request_.parameters.sizes(), workspace_.options());
    for (const Layer& layer : network_.layers) {
      for (const Block& block : layer.blocks) {
        commands_.push_back(
            {Phase::forward, [result = weights_of(block, matrices_),
                              vectors = weights_of(block, request_.parameters),
                              scales = scales_of(layer, block, request_.parameters)] {
               result.copy_(vectors).mul_(scales);
             }});
      }
    }
  }

  void start_block(Index first) {
    first_ = first;
    count_ = std::min(block_, request_.points.size(0) - first);
    Index used = 0;
    const auto take = [&](Index rows, Index columns) {
      const Index start = std::exchange(used, used + rows * columns);
      return workspace_.slice(0, start, used).view({rows, columns});
    };
    inputs_.clear();
    outputs_.clear();
    for (const Layer& layer : network_.layers) {
      inputs_.push_back(take(layer.inputs, plan_.channels.count() * count_));
      outputs_.push_back(take(layer.outputs, plan_.channels.count() * count_));
    }
    activated_ = outputs_;
    for (Index l = 0; l < last_; ++l) {
      const bool is_direct = layer(l).junction == Junction::direct;
      activated_[l] = is_direct ? inputs_[l + 1] : take(layer(l).outputs, outputs_[l].size(1));
    }
    encoder_sums_ = take(2 * network_.gate_width, plan_.channels.count() * count_);
    program_values_ = take(program_rows(), count_);
    summands_ = take(plan_.terms + plan_.variables, count_);
  }

  [[nodiscard]] Tensor encoders() const { return activated_[0].slice(0, network_.gate_width); }

  void pass_gate(Phase phase, Index l, Jets<T> sums) {
    kernel(phase, network_.gate_width * count_,
           PassGate<T>{channels_, network_.gate_width, jets(activated_[l]), jets(encoders()),
                       jets(inputs_[l + 1]), sums});
  }

  void push_junction(Index l) {
    if (layer(l).junction == Junction::gate) pass_gate(Phase::forward, l, {});
    if (layer(l).junction != Junction::skip) return;
    commands_.push_back(
        {Phase::forward, [result = inputs_[l + 1], skipping = inputs_[l - skipped_layers],
                          h = activated_[l], alpha = share_of(layer(l), request_.parameters)] {
           result.copy_(skipping).addcmul_(h.sub_(skipping), alpha);
         }});
  }

  /// Pulls the adjoints back through the gate or skip after layer `l`. The forward pass of a skip
  /// has left h − x in place of h.
  void pull_junction(Index l) {
    if (layer(l).junction == Junction::gate) pass_gate(Phase::backward, l, jets(encoder_sums_));
    if (l == 0 && network_.gate_width > 0) {
      commands_.push_back(
          {Phase::backward, [to = encoders(), sums = encoder_sums_] { to.copy_(sums); }});
    }
    if (layer(l).junction != Junction::skip) return;
    const Tensor adjoints = inputs_[l + 1];
    if (const Index next = l + 1 + skipped_layers; next < last_) {
      commands_.push_back({Phase::backward, [=, later = inputs_[next + 1],
                                             alpha = share_of(layer(next), request_.parameters)] {
                             adjoints.add_(later).addcmul_(later, alpha, -1);
                           }});
    }
    commands_.push_back({Phase::backward, [=, change = activated_[l],
                                           alpha = share_of(layer(l), request_.parameters),
                                           slope = share_of(layer(l), request_.gradient)] {
                           slope.add_(change.view(-1).dot(adjoints.view(-1)));
                           change.copy_(adjoints).mul_(alpha);
                         }});
  }

  void add_to_gradient(const Layer& layer, const Block& block, const Tensor& adjoints,
                       const Tensor& inputs) {
    const Tensor sums = weights_of(block, request_.gradient);
    if (!network_.is_factorized) {
      commands_.push_back({Phase::backward, [=] { sums.addmm_(adjoints, inputs.t()); }});
      return;
    }
    commands_.push_back({Phase::backward, [=, vectors = weights_of(block, request_.parameters),
                                           scales = scales_of(layer, block, request_.parameters),
                                           of_scales = scales_of(layer, block, request_.gradient)] {
                           const Tensor gradient = adjoints.mm(inputs.t());
                           sums.addcmul_(gradient, scales);
                           of_scales.add_(gradient.mul_(vectors).sum(1, /*keepdim=*/true));
                         }});
  }

  void forward() {
    const Tensor& parameters = request_.parameters;
    kernel(Phase::forward, count_, MakeInputs<T>{interpreter(inputs_program_), jets(inputs_[0])});
    for (Index l = 0; l <= last_; ++l) {
      for (const Block& block : layer(l).blocks) {
        product(Phase::forward, outputs_of(block, outputs_[l]), weights_of(block, matrices_),
                inputs_of(block, inputs_[l]));
      }
      if (l == last_) break;
      kernel(Phase::forward, layer(l).outputs * count_,
             Activate<T>{.activation = network_.activation,
                         .channels = channels_,
                         .biases = lanes(biases_of(layer(l), parameters)),
                         .derivatives = jets(outputs_[l]),
                         .results = jets(activated_[l])});
      push_junction(l);
    }
    const Tensor biases = biases_of(layer(last_), parameters);
    const Tensor& residuals = request_.residuals;
    kernel(Phase::forward, count_,
           MakeResiduals<T>{.interpreter = interpreter(residuals_program_),
                            .biases = {lanes(biases), static_cast<std::size_t>(biases.numel())},
                            .weights = weights_,
                            .variables = plan_.variables,
                            .summands = {lanes(summands_), count_},
                            .residuals = {residuals.defined() ? lanes(residuals[first_]) : nullptr,
                                          plan_.terms}});
    add_row_sums(Phase::forward, request_.losses, summands_.slice(0, 0, plan_.terms));
  }

  /// Adds the commands of the backward pass. A layer's inputs are overwritten with their adjoints
  /// once they have served for its gradient.
  void backward() {
    if (network_.gate_width > 0) {
      commands_.push_back({Phase::backward, [sums = encoder_sums_] { sums.zero_(); }});
    }
    if (plan_.variables > 0) {
      add_row_sums(Phase::backward, request_.gradient.slice(0, network_.parameters),
                   summands_.slice(0, plan_.terms));
    }
    for (Index l = last_; l >= 0; --l) {
      const Tensor& all_adjoints = activated_[l];
      add_row_sums(Phase::backward, biases_of(layer(l), request_.gradient),
                   all_adjoints.slice(1, 0, count_));
      for (const Block& block : layer(l).blocks) {
        const Tensor adjoints = outputs_of(block, all_adjoints);
        const Tensor inputs = inputs_of(block, inputs_[l]);
        add_to_gradient(layer(l), block, adjoints, inputs);
        if (l == 0) continue;
        product(Phase::backward, inputs, weights_of(block, matrices_).t(), adjoints);
      }
      if (l == 0) break;
      pull_junction(l - 1);
      kernel(Phase::backward, layer(l - 1).outputs * count_,
             ActivationAdjoint<T>{channels_, jets(outputs_[l - 1]), jets(activated_[l - 1])});
    }
  }

  const Architecture& network_;
  const Plan& plan_;
  const Tables& tables_;
  const Request& request_;
  Index last_;
  Index block_;
  Tensor workspace_;
  Tensor ones_;
  /// The memory that the kernels point into.
  std::shared_ptr<std::vector<Tensor>> owned_ = std::make_shared<std::vector<Tensor>>();
  ChannelsView channels_;
  ProgramView inputs_program_;
  ProgramView residuals_program_;
  std::span<const Lane<T>> weights_;
  /// The weight matrices, at their offsets in the parameters, multiplied out if factorised.
  Tensor matrices_ = request_.parameters;
  CommandList commands_;

  // The current block: its range of points, and its parts of the workspace.
  Index first_ = 0;
  Index count_ = 0;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  /// Each layer's activated jets, and later its adjoints, as `LayerLayout::activated` describes.
  std::vector<Tensor> activated_;
  Tensor encoder_sums_;
  Tensor program_values_;
  Tensor summands_;
};

bool same_memory(const Request& a, const Request& b) {
  return std::ranges::all_of(std::array{&Request::parameters, &Request::points, &Request::losses,
                                        &Request::gradient, &Request::residuals},
                             [&](auto field) {
                               const Tensor& x = a.*field;
                               const Tensor& y = b.*field;
                               if (!x.defined() || !y.defined()) return x.defined() == y.defined();
                               return x.data_ptr() == y.data_ptr() && x.sizes() == y.sizes();
                             });
}

}  // namespace

LayerwiseEvaluator::LayerwiseEvaluator(FNN fnn, Equations equations, std::int64_t workspace_bytes)
    : planning_(std::move(fnn), std::move(equations)), workspace_bytes_(workspace_bytes) {}

std::shared_ptr<const CommandList> LayerwiseEvaluator::begin(const Request& request) {
  if (request.points.size(0) == 0) return nullptr;
  if (planning_.refresh(request)) are_tables_current_ = false;
  const Plan& plan = planning_.plan();
  // An evaluation without a gradient, as for a log line, must not replace the training step's
  // command list, and with it the CUDA graph.
  if (!request.gradient.defined()) return write(request, Tables(plan, request));
  if (!tables_ || !same_memory(request, request_) || !tables_->have_room_for(plan)) {
    commands_ = nullptr;
    tables_.reset();
    auto tables = std::make_unique<Tables>(plan, request);
    commands_ = write(request, *tables);
    tables_ = std::move(tables);
    request_ = request;
  } else if (!are_tables_current_) {
    tables_->fill(plan, request.weights);
  }
  are_tables_current_ = true;
  return commands_;
}

std::shared_ptr<const CommandList> LayerwiseEvaluator::write(const Request& request,
                                                             const Tables& tables) const {
  std::shared_ptr<const CommandList> commands;
  with_number_type(request.parameters, [&]<class T>(T) {
    commands = std::make_shared<CommandList>(
        CommandBuilder<T>(planning_, request, tables, workspace_bytes_).write());
  });
  return commands;
}

}  // namespace pinn::detail
