#include <algorithm>

#include <pinn/detail/support/refusal.hpp>
#include <pinn/nn/detail/chosen_network.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {
namespace {

constexpr std::size_t most_corners = 16;
constexpr std::size_t most_doubled_corners = 4;

/// Mixed conditions, flows and stresses are more singular than Laplace's equation with one kind of
/// condition. Twice the angle serves them, but the further inputs slow a part with many corners.
std::vector<Corner> corners_for(const Geometry& geometry) {
  std::vector<Corner> corners = reentrant_corners(geometry);
  if (corners.size() > most_doubled_corners) {
    corners.resize(std::min(corners.size(), most_corners));
    return corners;
  }
  for (Corner doubled : std::vector(corners)) {
    doubled.angle *= 2;
    corners.push_back(doubled);
  }
  return corners;
}

}  // namespace

FNN first_network(const Geometry& geometry, int outputs) {
  require(outputs >= 1 && outputs <= 1000, "a model needs 1 to 1,000 outputs, not {}", outputs);
  const Bounds& bounds = geometry.bounds();
  const Eigen::RowVectorXd centre = (bounds.lower + bounds.upper) / 2;
  const Eigen::RowVectorXd squares = (bounds.upper - centre).array().square();
  const auto inputs = static_cast<int>(centre.size());
  // Gauss-Newton gets more digits in a given time from three narrow layers than from fewer wide
  // ones.
  const int width = 6 + 2 * (std::min(inputs, 4) + std::min(outputs, 8));
  return {{inputs, width, width, width, outputs},
          "tanh",
          {.normalization = {{centre.begin(), centre.end()}, {squares.begin(), squares.end()}},
           .corners = corners_for(geometry)}};
}

FNN with_width(const FNN& network, int width) {
  std::vector<int> layers = network.layers();
  std::fill(layers.begin() + 1, layers.end() - 1, width);
  return {layers, network.activation(), network.options()};
}

Tensor widened(const FNN& narrow, const Tensor& weights, const FNN& wider, const Tensor& drawn) {
  const std::vector<Layer> from = architecture_of(narrow).layers;
  const std::vector<Layer> to = architecture_of(wider).layers;
  Tensor result = drawn.clone();
  for (std::size_t i = 0; i < from.size(); ++i) {
    const Tensor old_neurons =
        weights_of(to[i].blocks.front(), result).slice(0, 0, from[i].outputs);
    old_neurons.zero_()
        .slice(1, 0, from[i].inputs)
        .copy_(weights_of(from[i].blocks.front(), weights));
    biases_of(to[i], result).slice(0, 0, from[i].outputs).copy_(biases_of(from[i], weights));
  }
  return result;
}

}  // namespace pinn::detail
