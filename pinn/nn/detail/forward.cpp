#include <cmath>
#include <stdexcept>

#include <ATen/ops/elu.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/nn/detail/initializer.hpp>

namespace pinn::detail {
namespace {

Tensor activate(Activation activation, const Tensor& z) {
  // clang-format off
  switch (activation) {
    case Activation::sin:     return z.sin();
    case Activation::tanh:    return z.tanh();
    case Activation::sigmoid: return z.sigmoid();
    case Activation::swish:   return at::silu(z);
    case Activation::gelu:    return at::gelu(z);
    case Activation::elu:     return at::elu(z);
    case Activation::relu:    return z.relu();
  }
  // clang-format on
  throw std::logic_error("not an activation");
}

Tensor normalized(const Normalization& normalization, const Tensor& features) {
  if (normalization.mean.empty()) return features;
  std::vector<double> scales = normalization.variance;
  for (double& scale : scales) scale = scale > 0 ? 1 / std::sqrt(scale) : 1;
  const auto row = [&](const std::vector<double>& values) {
    return copy_to(features.device(), at::tensor(values, at::kDouble).to(features.scalar_type()));
  };
  return features.sub(row(normalization.mean)).mul(row(scales));
}

}  // namespace

Architecture architecture_of(const FNN& fnn) {
  return architecture_of(fnn.layers(), fnn.activation());
}

Tensor initial_parameters(const FNN& fnn, std::uint64_t seed, at::ScalarType dtype) {
  const std::vector<double> values =
      initial_values(architecture_of(fnn), initializer_named(fnn.initializer()), seed);
  return at::tensor(values, at::kDouble).to(dtype);
}

Tensor weights_of(const Layer& layer, const Tensor& parameters) {
  return parameters.slice(0, layer.weights, layer.biases).view({layer.outputs, layer.inputs});
}

Tensor biases_of(const Layer& layer, const Tensor& parameters) {
  return parameters.narrow(0, layer.biases, layer.outputs);
}

Tensor transform_input(const Transforms& transforms, const Tensor& x) {
  if (!transforms.input) return x;
  return per_point(transforms.input(x), x, any_columns, "the input transform's result");
}

Tensor transform_output(const Transforms& transforms, const Tensor& x, const Tensor& y) {
  if (!transforms.output) return y;
  return per_point(transforms.output(x, y), x, any_columns, "the output transform's result");
}

Tensor features_of(const FNN& fnn, const Tensor& x) {
  const Tensor features = transform_input(fnn.transforms(), x);
  if (features.size(1) == fnn.layers().front()) return normalized(fnn.normalization(), features);
  throw std::invalid_argument(fmt::format(
      "the network's first layer takes {} inputs, but {} {}", fnn.layers().front(),
      fnn.transforms().input ? "its input transform gives" : "the geometry has dimension",
      features.size(1)));
}

Tensor forward(const FNN& fnn, const Tensor& parameters, const Tensor& x) {
  const Architecture network = architecture_of(fnn);
  Tensor y = features_of(fnn, x);
  for (const Layer& layer : network.layers) {
    y = at::linear(y, weights_of(layer, parameters), biases_of(layer, parameters));
    if (&layer != &network.layers.back()) y = activate(network.activation, y);
  }
  return transform_output(fnn.transforms(), x, y);
}

}  // namespace pinn::detail
