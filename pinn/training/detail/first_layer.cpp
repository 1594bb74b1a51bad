#include <algorithm>

#include <ATen/ops/tensor.h>
#include <c10/core/GradMode.h>

#include <pinn/detail/streams.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/geometry/hypercube.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/nn/detail/partition_of_unity.hpp>
#include <pinn/training/detail/first_layer.hpp>

namespace pinn::detail {
namespace {

void draw_first_layer(const Architecture& network, const Tensor& parameters, const Tensor& features,
                      double scale, RandomKey keys) {
  const Points inputs = to_points(features.detach());
  const Eigen::RowVectorXd reach = (inputs.colwise().maxCoeff() - inputs.colwise().minCoeff()) / 2;
  const Layer& layer = network.layers.front();
  Points weights(layer.outputs, layer.inputs);
  Points biases(layer.outputs, 1);
  for (Eigen::Index neuron = 0; neuron < layer.outputs; ++neuron) {
    const RandomKey key = keys[neuron];
    for (Eigen::Index i = 0; i < layer.inputs; ++i) {
      weights(neuron, i) = reach[i] > 0 ? scale * (2 * key[i].uniform() - 1) / reach[i] : 0;
    }
    const auto centre = static_cast<Eigen::Index>(key[layer.inputs].bits() % inputs.rows());
    biases(neuron, 0) = -weights.row(neuron).dot(inputs.row(centre));
  }
  for (const Block& block : layer.blocks) {
    const Tensor own = weights_of(block, parameters);
    own.copy_(to_tensor(weights.middleRows(block.first_output, block.outputs), at::kDouble));
    if (network.is_factorized) own.div_(scales_of(layer, block, parameters));
  }
  biases_of(layer, parameters).copy_(to_tensor(biases, at::kDouble).view(-1));
}

void draw_first_layers(const PartitionOfUnity& decomposition, const Tensor& parameters,
                       double scale, RandomKey keys) {
  const int dim = decomposition.fine().dim();
  const Hypercube cube(std::vector(dim, -1.0), std::vector(dim, 1.0));
  const Tensor scaled =
      to_tensor(cube.sample(Region::interior, {256, Sequence::sobol}), at::kDouble);
  for (const int number : decomposition.held()) {
    const Patch& patch = decomposition.patches()[number];
    const Tensor frame = at::tensor(patch.frame, at::kDouble).unsqueeze(0);
    const Tensor x = scaled.div(frame.narrow(1, dim, dim)).add_(frame.narrow(1, 0, dim));
    draw_first_layer(
        decomposition.architecture(patch.kind), parameters.narrow(0, patch.offset, patch.size),
        framed_features(decomposition.networks()[patch.kind], x, frame), scale, keys[number]);
  }
}

}  // namespace

bool has_hidden_layers(const FNN& fnn) {
  const auto is_deep = [](const FNN& one) { return one.layers().size() > 2; };
  return fnn.decomposition() != nullptr
             ? std::ranges::all_of(fnn.decomposition()->networks(), is_deep)
             : is_deep(fnn);
}

Tensor with_first_layer(const Network& network, const Points& points, double scale,
                        std::uint64_t seed) {
  Tensor parameters = network.parameters();
  const RandomKey keys = key_for(seed, Stream::first_layer);
  if (const PartitionOfUnity* decomposition = network.fnn().decomposition()) {
    draw_first_layers(*decomposition, parameters, scale, keys);
    return parameters;
  }
  const c10::AutoGradMode differentiable(true);
  const Scope scope(network.context(), parameters);
  const Tensor x = to_tensor(points, parameters.scalar_type()).requires_grad_();
  draw_first_layer(architecture_of(network.fnn()), parameters, features_of(network.fnn(), x), scale,
                   keys);
  return parameters;
}

}  // namespace pinn::detail
