// The parts of a network that are data but not weights: its features and its factors.
#pragma once

#include <pinn/nn/fnn.hpp>

namespace pinn::detail {

/// `options`, checked against a network of this many `inputs` and `outputs`, and with the Fourier
/// features drawn.
[[nodiscard]] FNNOptions completed(FNNOptions options, int inputs, int outputs);

/// How many features that many `inputs` become, and the features (N, count) themselves.
[[nodiscard]] int feature_count(const FNNOptions& options, int inputs);
[[nodiscard]] Tensor embed(const FNNOptions& options, const Tensor& inputs);
/// The same, for inputs that have been `normalized` in another way.
[[nodiscard]] Tensor embed(const FNNOptions& options, const Tensor& inputs, Tensor normalized);

/// Of shape (N, 1).
[[nodiscard]] Tensor evaluate(const Formula& formula, const Tensor& x);
[[nodiscard]] Tensor apply_factors(const std::vector<Formula>& factors, const Tensor& x,
                                   const Tensor& y);

}  // namespace pinn::detail
