// The network of a model that was given none.
#pragma once

#include <cstdint>

#include <pinn/geometry/geometry.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn::detail {

/// Returns a small network to begin with. Its normalisation maps the geometry's bounds to [−1, 1],
/// and it has the features of the widest re-entrant corners.
[[nodiscard]] FNN first_network(const Geometry& geometry, int outputs);

/// Returns a copy of `network` whose hidden layers all have `width` neurons.
[[nodiscard]] FNN with_width(const FNN& network, int width);

/// Returns weights for `wider` that give the same function as `weights` do in `narrow`. The new
/// neurons take their incoming weights from `drawn`, and do not yet affect the output.
[[nodiscard]] Tensor widened(const FNN& narrow, const Tensor& weights, const FNN& wider,
                             const Tensor& drawn);

}  // namespace pinn::detail
