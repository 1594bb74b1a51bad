#include <fmt/format.h>

#include <pinn/nn/detail/forward.hpp>
#include <pinn/nn/detail/one_network.hpp>

namespace pinn::detail {

OneNetwork::OneNetwork(const FNN& network)
    : NeuralField({network}), text_(text_of(network.widths())) {}

Tensor OneNetwork::outputs(const Tensor& x, const Tensor& parameters) const {
  const Patch& only = patches().front();
  return through_layers(architecture(only), parameters, features(only, x, {}));
}

Tensor OneNetwork::initial_parameters(std::uint64_t seed) const {
  const Subnetwork& only = subnetwork(patches().front());
  return drawn_parameters(only.architecture, only.options, RandomKey(seed));
}

FNN OneNetwork::stand_in(const FNN& outline) const { return small_network_like(outline); }

ArrayShapes OneNetwork::arrays() const {
  const Architecture& network = architecture(patches().front());
  ArrayShapes arrays;
  for (int l = 0; const Layer& layer : network.layers) {
    const std::string name = fmt::format("linears.{}.", l++);
    for (int b = 0; const Block& block : layer.blocks) {
      arrays.push_back(
          {name + (layer.blocks.size() == 1 ? "weight" : fmt::format("weight.{}", b++)),
           {block.outputs, block.inputs}});
    }
    arrays.push_back({name + "bias", {layer.outputs}});
    if (network.is_factorized) arrays.push_back({name + "scale", {layer.outputs}});
    if (layer.junction == Junction::skip) arrays.push_back({name + "alpha", {1}});
  }
  return arrays;
}

FNN small_network_like(const FNN& outline) {
  FNNOptions options = outline.options();
  // The modified wiring, unlike the pirate one, fits any width.
  if (options.wiring == Wiring::pirate) options.wiring = Wiring::modified;
  return {{outline.layers().front(), 6, outline.layers().back()}, "tanh", options};
}

}  // namespace pinn::detail
