#include <numeric>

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

Architecture architecture_of(const std::vector<std::vector<int>>& widths,
                             std::string_view activation) {
  Architecture network{.activation = activation_named(activation)};
  for (std::size_t l = 1; l < widths.size(); ++l) {
    const std::vector<int>& inputs = widths[l - 1];
    std::vector<int> outputs = widths[l];
    // Where branches start, all see the same inputs, so one matrix serves them.
    if (inputs.size() == 1) outputs = {std::accumulate(outputs.begin(), outputs.end(), 0)};
    Layer& layer = network.layers.emplace_back();
    for (std::size_t b = 0; b < inputs.size(); ++b) {
      layer.blocks.push_back(
          {layer.inputs, inputs[b], layer.outputs, outputs[b], network.parameters});
      layer.inputs += inputs[b];
      layer.outputs += outputs[b];
      network.parameters += std::ptrdiff_t{inputs[b]} * outputs[b];
    }
    layer.biases = network.parameters;
    network.parameters += layer.outputs;
  }
  return network;
}

}  // namespace pinn::detail
