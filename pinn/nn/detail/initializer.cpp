#include <cmath>
#include <numbers>

#include <pinn/detail/support/names.hpp>
#include <pinn/detail/support/random.hpp>
#include <pinn/nn/detail/initializer.hpp>

namespace pinn::detail {
namespace {

// Both have variance 1.
double uniform(RandomKey key) { return std::numbers::sqrt3 * (2 * key.uniform() - 1); }

double normal(RandomKey key) {
  const double radius = std::sqrt(-2 * std::log(key[0].uniform()));
  return radius * std::cos(2 * std::numbers::pi * key[1].uniform());
}

}  // namespace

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
                                   std::uint64_t seed) {
  const RandomKey key(seed);
  std::vector<double> values(network.parameters);
  for (const Layer& layer : network.layers) {
    const double fan = initializer.per_input * static_cast<double>(layer.inputs) +
                       initializer.per_output * static_cast<double>(layer.outputs);
    for (std::ptrdiff_t i = layer.weights; i < layer.biases; ++i) {
      values[i] = (initializer.normal ? normal(key[i]) : uniform(key[i])) / std::sqrt(fan);
    }
  }
  return values;
}

}  // namespace pinn::detail
