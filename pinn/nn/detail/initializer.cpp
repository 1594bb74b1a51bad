#include <cmath>
#include <numbers>

#include <pinn/detail/support/names.hpp>
#include <pinn/nn/detail/initializer.hpp>

namespace pinn::detail {
namespace {

/// Returns a uniform random number with mean 0 and variance 1.
double uniform(RandomKey key) { return std::numbers::sqrt3 * (2 * key.uniform() - 1); }

}  // namespace

double standard_normal(RandomKey key) {
  const double radius = std::sqrt(-2 * std::log(key[0].uniform()));
  return radius * std::cos(2 * std::numbers::pi * key[1].uniform());
}

Initializer initializer_named(std::string_view name) {
  static constexpr Names<Initializer, 6> names{
      {{"Glorot uniform", {.per_input = 0.5, .per_output = 0.5}},
       {"Glorot normal", {.per_input = 0.5, .per_output = 0.5, .normal = true}},
       {"He uniform", {.per_input = 0.5}},
       {"He normal", {.per_input = 0.5, .normal = true}},
       {"LeCun uniform", {.per_input = 1}},
       {"LeCun normal", {.per_input = 1, .normal = true}}}};
  return value_named(names, name, "initializer");
}

std::vector<double> initial_values(const Architecture& network, Initializer initializer,
                                   Factorization factors, RandomKey key) {
  std::vector<double> values(network.parameters);
  for (const Layer& layer : network.layers) {
    for (auto i = layer.scales; network.is_factorized && i < layer.scales + layer.outputs; ++i) {
      values[i] = std::exp(factors.mean + factors.spread * standard_normal(key[i]));
    }
    for (const Block& block : layer.blocks) {
      const double fan = initializer.per_input * static_cast<double>(block.inputs) +
                         initializer.per_output * static_cast<double>(block.outputs);
      for (auto i = block.weights; i < block.weights + block.inputs * block.outputs; ++i) {
        values[i] =
            (initializer.normal ? standard_normal(key[i]) : uniform(key[i])) / std::sqrt(fan);
        if (!network.is_factorized) continue;
        values[i] /= values[layer.scales + block.first_output + (i - block.weights) / block.inputs];
      }
    }
  }
  return values;
}

}  // namespace pinn::detail
