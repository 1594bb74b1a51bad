#include <algorithm>
#include <stdexcept>

#include <ATen/ops/cat.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/embedding.hpp>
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

Tensor affine(const Layer& layer, const Tensor& parameters, const Tensor& inputs) {
  const Tensor biases = biases_of(layer, parameters);
  if (layer.blocks.size() == 1) {
    return at::linear(inputs, weights_of(layer.blocks.front(), parameters), biases);
  }
  std::vector<Tensor> parts(layer.blocks.size());
  std::ranges::transform(layer.blocks, parts.begin(), [&](const Block& block) {
    return at::linear(inputs.narrow(1, block.first_input, block.inputs),
                      weights_of(block, parameters));
  });
  return at::cat(parts, 1).add(biases);
}

}  // namespace

Architecture architecture_of(const FNN& fnn) {
  std::vector<std::vector<int>> widths(fnn.widths().size());
  std::ranges::transform(fnn.widths(), widths.begin(), &Width::branches);
  widths.front() = {feature_count(fnn.options(), fnn.layers().front())};
  return architecture_of(widths, fnn.activation());
}

std::string text_of(const std::vector<Width>& widths) {
  std::vector<std::string> layers(widths.size());
  std::ranges::transform(widths, layers.begin(), [](const Width& width) {
    return width.branches.size() == 1 ? std::to_string(width.branches.front())
                                      : fmt::format("{}", width.branches);
  });
  return fmt::format("[{}]", fmt::join(layers, ", "));
}

std::string text_of(const FNN& fnn) {
  return fnn.code() != nullptr ? fnn.code()->description : text_of(fnn.widths());
}

std::int64_t weight_count(const FNN& fnn) {
  return fnn.code() != nullptr ? fnn.code()->initial.numel() : architecture_of(fnn).parameters;
}

Tensor initial_parameters(const FNN& fnn, std::uint64_t seed, at::ScalarType dtype) {
  if (fnn.code() != nullptr) return fnn.code()->initial.to(dtype, false, /*copy=*/true);
  const std::vector<double> values =
      initial_values(architecture_of(fnn), initializer_named(fnn.initializer()), seed);
  return at::tensor(values, at::kDouble).to(dtype);
}

Tensor weights_of(const Block& block, const Tensor& parameters) {
  return parameters.narrow(0, block.weights, block.outputs * block.inputs)
      .view({block.outputs, block.inputs});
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
  if (features.size(1) == fnn.layers().front()) return embed(fnn.options(), features);
  throw std::invalid_argument(fmt::format(
      "the network's first layer takes {} inputs, but {} {}", fnn.layers().front(),
      fnn.transforms().input ? "its input transform gives" : "the geometry has dimension",
      features.size(1)));
}

Tensor solution_of(const FNN& fnn, const Tensor& x, const Tensor& y) {
  return transform_output(fnn.transforms(), x, apply_factors(fnn.options().factors, x, y));
}

Tensor forward(const FNN& fnn, const Tensor& parameters, const Tensor& x) {
  if (const NetworkCode* code = fnn.code()) {
    return per_point(code->forward(x, parameters.slice(0, 0, weight_count(fnn))), x,
                     fnn.layers().back(), "the network's result");
  }
  const Architecture network = architecture_of(fnn);
  Tensor y = features_of(fnn, x);
  for (const Layer& layer : network.layers) {
    y = affine(layer, parameters, y);
    if (&layer != &network.layers.back()) y = activate(network.activation, y);
  }
  return solution_of(fnn, x, y);
}

}  // namespace pinn::detail
