#include <c10/core/GradMode.h>

#include <pinn/detail/streams.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/first_layer.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {

Network with_first_layer(const Network& network, const Points& points, double scale,
                         std::uint64_t seed) {
  const Tensor parameters = network.parameters();
  const c10::AutoGradMode differentiable(true);
  const Scope scope(network.context(), parameters);
  const Tensor x = to_tensor(points, parameters.scalar_type()).requires_grad_();
  const Points inputs = to_points(features_of(network.fnn(), x).detach());
  const Eigen::RowVectorXd reach = (inputs.colwise().maxCoeff() - inputs.colwise().minCoeff()) / 2;

  const Architecture architecture = architecture_of(network.fnn());
  const Layer& layer = architecture.layers.front();
  Points weights(layer.outputs, layer.inputs);
  Points biases(layer.outputs, 1);
  for (Eigen::Index neuron = 0; neuron < layer.outputs; ++neuron) {
    const RandomKey key = key_for(seed, Stream::first_layer)[neuron];
    for (Eigen::Index i = 0; i < layer.inputs; ++i) {
      weights(neuron, i) = reach[i] > 0 ? scale * (2 * key[i].uniform() - 1) / reach[i] : 0;
    }
    const auto centre = static_cast<Eigen::Index>(key[layer.inputs].bits() % inputs.rows());
    biases(neuron, 0) = -weights.row(neuron).dot(inputs.row(centre));
  }
  for (const Block& block : layer.blocks) {
    const Tensor own = weights_of(block, parameters);
    own.copy_(to_tensor(weights.middleRows(block.first_output, block.outputs), at::kDouble));
    if (architecture.is_factorized) own.div_(scales_of(layer, block, parameters));
  }
  biases_of(layer, parameters).copy_(to_tensor(biases, at::kDouble).view(-1));
  return {network.fnn(), parameters, network.dim(), network.options()};
}

}  // namespace pinn::detail
