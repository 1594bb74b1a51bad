// A network as plain tensor operations on its flat parameters.
#pragma once

#include <cstdint>

#include <pinn/nn/detail/architecture.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn::detail {

[[nodiscard]] Architecture architecture_of(const FNN& fnn);
[[nodiscard]] Tensor initial_parameters(const FNN& fnn, std::uint64_t seed, at::ScalarType dtype);

/// Views of `parameters`.
[[nodiscard]] Tensor weights_of(const Layer& layer, const Tensor& parameters);
[[nodiscard]] Tensor biases_of(const Layer& layer, const Tensor& parameters);

/// The transforms, or the identity where there is none, with the shape of the result checked.
[[nodiscard]] Tensor transform_input(const Transforms& transforms, const Tensor& x);
[[nodiscard]] Tensor transform_output(const Transforms& transforms, const Tensor& x,
                                      const Tensor& y);

/// The transformed and normalised input, which must fit the first layer.
[[nodiscard]] Tensor features_of(const FNN& fnn, const Tensor& x);

/// The solution at `x`, through both transforms.
[[nodiscard]] Tensor forward(const FNN& fnn, const Tensor& parameters, const Tensor& x);

}  // namespace pinn::detail
