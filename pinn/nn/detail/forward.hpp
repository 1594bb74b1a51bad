// A network as plain tensor operations on its flat parameters.
#pragma once

#include <cstdint>
#include <string>

#include <pinn/detail/support/random.hpp>
#include <pinn/nn/detail/architecture.hpp>
#include <pinn/nn/detail/neural_field.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn::detail {

[[nodiscard]] Architecture architecture_of(const FNN& fnn);
/// Formats the widths of the layers, such as "[2, [20, 10], [1, 1]]".
[[nodiscard]] std::string text_of(const std::vector<Width>& widths);
[[nodiscard]] inline std::string text_of(const FNN& fnn) { return fnn.field().text(); }

[[nodiscard]] inline std::int64_t weight_count(const FNN& fnn) {
  return fnn.field().weight_count();
}
[[nodiscard]] inline Tensor initial_parameters(const FNN& fnn, std::uint64_t seed,
                                               at::ScalarType dtype) {
  return fnn.field().initial_parameters(seed).to(dtype);
}
/// Draws the first weights of one fully connected network, in float64.
[[nodiscard]] Tensor drawn_parameters(const Architecture& network, const FNNOptions& options,
                                      RandomKey key);

/// These functions return views of `parameters`, which may have a row for each of many networks.
[[nodiscard]] Tensor weights_of(const Block& block, const Tensor& parameters);
[[nodiscard]] Tensor biases_of(const Layer& layer, const Tensor& parameters);
/// Returns the scales of a block's neurons in a factorised network, as a column.
[[nodiscard]] Tensor scales_of(const Layer& layer, const Block& block, const Tensor& parameters);
[[nodiscard]] Tensor share_of(const Layer& layer, const Tensor& parameters);

/// These two functions apply a transform, or the identity where there is none, and check the shape
/// of the result.
[[nodiscard]] Tensor transform_input(const Transforms& transforms, const Tensor& x);
[[nodiscard]] Tensor transform_output(const Transforms& transforms, const Tensor& x,
                                      const Tensor& y);

/// `features_of` applies all that comes before the layers, and `solution_of` all that comes after.
[[nodiscard]] Tensor features_of(const FNNOptions& options, int inputs, const Tensor& x);
[[nodiscard]] Tensor solution_of(const FNN& fnn, const Tensor& x, const Tensor& y);

/// Runs `features` through the layers, and returns the last layer's outputs.
[[nodiscard]] Tensor through_layers(const Architecture& network, const Tensor& parameters,
                                    const Tensor& features);

/// The solution at `x`, through both transforms.
[[nodiscard]] Tensor forward(const FNN& fnn, const Tensor& parameters, const Tensor& x);

}  // namespace pinn::detail
