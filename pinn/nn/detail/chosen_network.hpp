// The network of a model that was given none.
#pragma once

#include <cstdint>

#include <pinn/geometry/geometry.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn::detail {

/// A small one to begin with, whose normalisation takes the box `bounds` to [−1, 1].
[[nodiscard]] FNN first_network(const Bounds& bounds, int outputs);

/// The same network with hidden layers of another width.
[[nodiscard]] FNN with_width(const FNN& network, int width);

/// Weights for `wider` that give the same function as `weights` do in `narrow`. The new neurons
/// take their inputs as they do in `drawn`, and have no effect yet.
[[nodiscard]] Tensor widened(const FNN& narrow, const Tensor& weights, const FNN& wider,
                             const Tensor& drawn);

}  // namespace pinn::detail
