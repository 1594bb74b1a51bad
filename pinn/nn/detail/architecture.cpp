#include <numeric>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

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

constexpr Names<Wiring, 3> wirings{
    {{"plain", Wiring::plain}, {"modified", Wiring::modified}, {"pirate", Wiring::pirate}}};

/// Returns the junction after the hidden layer `l`, counted from 1.
Junction junction_of(Wiring wiring, std::size_t l) {
  if (wiring == Wiring::plain) return Junction::direct;
  return wiring == Wiring::pirate && l % 3 == 0 ? Junction::skip : Junction::gate;
}

void check_gated(const std::vector<std::vector<int>>& widths, Wiring wiring) {
  const auto require = [&](bool holds, const std::string& what) {
    if (holds) return;
    throw std::invalid_argument(fmt::format("the {} wiring needs {}", name_of(wiring), what));
  };
  const std::size_t hidden = widths.size() - 2;
  require(hidden > 0, "a hidden layer");
  require(wiring != Wiring::pirate || hidden % 3 == 0,
          fmt::format("hidden layers in threes, not {}", hidden));
  for (std::size_t l = 1; l <= hidden; ++l) {
    require(widths[l].size() == 1, "a network without branches");
    const bool skips = junction_of(wiring, l) == Junction::skip;
    const int wanted = widths[skips ? 0 : 1].front();
    require(widths[l].front() == wanted,
            fmt::format("hidden layer {} to have {} neurons, as many as {}, not {}", l, wanted,
                        skips ? "there are features" : "the first", widths[l].front()));
  }
}

}  // namespace

Activation activation_named(std::string_view name) {
  return value_named(activations, name, "activation");
}

std::string_view name_of(Activation activation) { return name_of(activations, activation); }

Wiring wiring_named(std::string_view name) { return value_named(wirings, name, "wiring"); }

std::string_view name_of(Wiring wiring) { return name_of(wirings, wiring); }

Architecture architecture_of(const std::vector<std::vector<int>>& widths,
                             std::string_view activation, Wiring wiring, bool is_factorized) {
  Architecture network{.activation = activation_named(activation), .is_factorized = is_factorized};
  if (wiring != Wiring::plain) {
    check_gated(widths, wiring);
    network.gate_width = widths[1].front();
  }
  const auto take = [&](std::ptrdiff_t count) {
    return std::exchange(network.parameters, network.parameters + count);
  };
  for (std::size_t l = 1; l < widths.size(); ++l) {
    const std::vector<int>& inputs = widths[l - 1];
    std::vector<int> outputs = widths[l];
    // Where branches start, all see the same inputs, so one matrix serves them.
    if (inputs.size() == 1) outputs = {std::accumulate(outputs.begin(), outputs.end(), 0)};
    Layer& layer = network.layers.emplace_back();
    const auto add_block = [&](std::ptrdiff_t first_input, std::ptrdiff_t in, std::ptrdiff_t out) {
      layer.blocks.push_back({first_input, in, layer.outputs, out, take(in * out)});
      layer.inputs = first_input + in;
      layer.outputs += out;
    };
    for (std::size_t b = 0; b < inputs.size(); ++b) add_block(layer.inputs, inputs[b], outputs[b]);
    for (int encoder = 0; l == 1 && network.gate_width > 0 && encoder < 2; ++encoder) {
      add_block(0, layer.inputs, network.gate_width);
    }
    if (l + 1 < widths.size()) layer.junction = junction_of(wiring, l);
    layer.biases = take(layer.outputs);
    if (is_factorized) layer.scales = take(layer.outputs);
    if (layer.junction != Junction::skip) continue;
    layer.share = take(1);
    layer.skip_start = std::ssize(network.layers) - 3;
    if (layer.skip_start > 0) network.layers[layer.skip_start - 1].next_skip = layer.skip_start + 2;
  }
  return network;
}

}  // namespace pinn::detail
