#include <pinn/detail/support/names.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {
namespace {

constexpr Names<Activation, 8> activations{{{"sin", Activation::sin},
                                            {"tanh", Activation::tanh},
                                            {"sigmoid", Activation::sigmoid},
                                            {"swish", Activation::swish},
                                            {"silu", Activation::swish},
                                            {"gelu", Activation::gelu},
                                            {"elu", Activation::elu},
                                            {"relu", Activation::relu}}};

}  // namespace

Activation activation_named(std::string_view name) {
  return value_named(activations, name, "activation");
}

std::string_view name_of(Activation activation) { return name_of(activations, activation); }

Architecture architecture_of(const std::vector<int>& widths, std::string_view activation) {
  Architecture network{.activation = activation_named(activation)};
  for (std::size_t l = 1; l < widths.size(); ++l) {
    Layer layer{.inputs = widths[l - 1], .outputs = widths[l], .weights = network.parameters};
    layer.biases = layer.weights + layer.inputs * layer.outputs;
    network.parameters = layer.biases + layer.outputs;
    network.layers.push_back(layer);
  }
  return network;
}

}  // namespace pinn::detail
