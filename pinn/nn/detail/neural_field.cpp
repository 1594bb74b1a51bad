#include <algorithm>
#include <numeric>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include <pinn/detail/streams.hpp>
#include <pinn/detail/support/refusal.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/nn/detail/neural_field.hpp>

namespace pinn::detail {
namespace {

/// Selects each set of `rows` from `whole`, all in one operation, since each separate selection
/// would have a gradient as large as `whole`.
std::vector<Tensor> selections_of(const Tensor& whole, const std::vector<Tensor>& rows) {
  std::vector<std::int64_t> counts(rows.size());
  std::ranges::transform(rows, counts.begin(), &Tensor::numel);
  return whole.index_select(0, at::cat(rows).to(whole.device())).split_with_sizes(counts);
}

}  // namespace

Tensor Patch::frame_like(const Tensor& like) const {
  return at::tensor(frame, at::kDouble).to(like.options()).unsqueeze(0);
}

NeuralField::NeuralField(const std::vector<FNN>& networks) {
  std::vector<Patch> patches;
  for (int kind = 0; const FNN& network : networks) {
    subnetworks_.push_back({network.layers().front(), network.options(), architecture_of(network)});
    patches.push_back({.kind = kind, .form = kind, .carries_constant = kind == 0});
    ++kind;
  }
  set_patches(std::move(patches));
}

void NeuralField::set_patches(std::vector<Patch> patches) {
  patches_ = std::move(patches);
  for (Patch& patch : patches_) patch.size = architecture(patch).parameters;
  std::vector<int> all(patches_.size());
  std::iota(all.begin(), all.end(), 0);
  hold(all, 0);
}

void NeuralField::hold(const std::vector<int>& numbers, int copies) {
  held_ = numbers;
  weight_count_ = copied_weights_ = 0;
  for (Patch& patch : patches_) patch.offset = -1;
  for (const int number : numbers) {
    patches_[number].offset = std::exchange(weight_count_, weight_count_ + patches_[number].size);
    if (copies-- > 0) copied_weights_ = weight_count_;
  }
}

Tensor NeuralField::features(const Patch& patch, const Tensor& x, const Tensor& /*frame*/) const {
  return features_of(subnetwork(patch).options, subnetwork(patch).inputs, x);
}

Tensor NeuralField::windowed(const Patch& /*patch*/, const Tensor& y, const Tensor& /*x*/,
                             const Tensor& /*frame*/) const {
  return y;
}

Tensor NeuralField::outputs(const Tensor& x, const Tensor& parameters) const {
  const Tensor zeros = x.new_zeros({x.size(0), architecture(patches_[0]).layers.back().outputs});
  if (x.size(0) == 0) return zeros.add(x.sum(1, /*keepdim=*/true));
  std::vector<const Patch*> visited;
  std::vector<Tensor> rows;
  std::vector<Tensor> places;
  for (const auto& [number, own] : visits(x)) {
    const Patch& patch = *visited.emplace_back(&patches_[number]);
    rows.push_back(at::tensor(own, at::kLong));
    places.push_back(at::arange(patch.offset, patch.offset + patch.size, at::kLong));
  }
  const std::vector<Tensor> points = selections_of(x, rows);
  const std::vector<Tensor> weights = selections_of(parameters, places);
  std::vector<Tensor> values;
  for (std::size_t i = 0; i < visited.size(); ++i) {
    const Patch& patch = *visited[i];
    const Tensor frame = patch.frame_like(x);
    const Tensor y =
        through_layers(architecture(patch), weights[i], features(patch, points[i], frame));
    values.push_back(windowed(patch, y, points[i], frame));
  }
  return zeros.index_add(0, at::cat(rows).to(x.device()), at::cat(values));
}

Tensor NeuralField::initial_parameters(std::uint64_t seed) const {
  std::vector<Tensor> parts(held_.size());
  std::ranges::transform(held_, parts.begin(), [&](int number) {
    const auto& [_, options, layers] = subnetwork(patches_[number]);
    return drawn_parameters(layers, options, key_for(seed, Stream::patches)[number]);
  });
  return at::cat(parts);
}

Visits NeuralField::visits(const Tensor& x) const {
  std::vector<std::int64_t> all(x.size(0));
  std::iota(all.begin(), all.end(), 0);
  Visits visits;
  for (const int number : held_) visits[number] = all;
  return visits;
}

Tensor NeuralField::points_of(const Patch& /*patch*/, const Tensor& x) const { return x; }

FNN NeuralField::holding(const FNN& outline, const std::vector<int>& /*numbers*/,
                         int /*copies*/) const {
  return outline;
}

bool NeuralField::may_differentiate() const {
  return std::ranges::any_of(
      subnetworks_, [](const Subnetwork& one) { return one.options.transforms.input != nullptr; });
}

std::vector<FNN> NeuralField::blueprint(const FNN& /*outline*/) const { return {}; }

AssembledNetwork::AssembledNetwork(int inputs, int outputs,
                                   std::shared_ptr<const NeuralField> field,
                                   const FNNOptions& options)
    : FNN(FNN({inputs, outputs}, "tanh",
              {.transforms = {.output = options.transforms.output}, .factors = options.factors}),
          std::move(field)) {
  for (const Patch& patch : this->field().patches()) {
    const auto own = this->field().architecture(patch).layers.back().outputs;
    require(own == outputs, "a field of {} outputs has a network of {}", outputs, own);
  }
}

}  // namespace pinn::detail
