#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/nn/detail/architecture.hpp>
#include <pinn/nn/detail/initializer.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn {
namespace {

void check_layers(const std::vector<int>& layers) {
  const auto refuse = [&](std::string_view why) {
    return std::invalid_argument(fmt::format("the network {} {}", layers, why));
  };
  if (layers.size() > 1000) throw std::invalid_argument("the network has more than 1,000 layers");
  if (layers.size() < 2) throw refuse("needs at least an input and an output layer");
  if (std::ranges::min(layers) < 1) throw refuse("needs at least one neuron in each layer");
  double weights = 0;
  for (std::size_t l = 1; l < layers.size(); ++l) weights += (layers[l - 1] + 1.0) * layers[l];
  if (weights > 0x1p30) throw refuse("has more than 2^30 weights");
}

void check_normalization(const Normalization& normalization, int inputs) {
  const auto& [mean, variance] = normalization;
  if (mean.empty() && variance.empty()) return;
  if (std::ssize(mean) != inputs || std::ssize(variance) != inputs) {
    throw std::invalid_argument(fmt::format(
        "the normalization has {} means and {} variances, but the network has {} inputs",
        mean.size(), variance.size(), inputs));
  }
  for (int i = 0; i < inputs; ++i) {
    if (std::isfinite(mean[i]) && std::isfinite(variance[i]) && variance[i] >= 0) continue;
    throw std::invalid_argument(
        fmt::format("input {} has mean {} and variance {}, but both must be finite and the "
                    "variance not negative",
                    i, mean[i], variance[i]));
  }
}

}  // namespace

FNN::FNN(std::vector<int> layers, std::string_view activation, FNNOptions options)
    : layers_(std::move(layers)),
      activation_(detail::name_of(detail::activation_named(activation))),
      options_(std::move(options)) {
  check_layers(layers_);
  check_normalization(options_.normalization, layers_.front());
  static_cast<void>(detail::initializer_named(options_.initializer));
}

}  // namespace pinn
