#pragma once

#include <cstdint>

#include <pinn/prediction/network.hpp>

namespace pinn::detail {

[[nodiscard]] bool has_hidden_layers(const FNN& fnn);

/// Returns the network's parameters with a new first layer that resolves finer detail. Across the
/// range of each input at `points`, a neuron's pre-activation changes by up to twice `scale`, and
/// it is zero at one of the points. The network of a subdomain uses points of its support instead.
[[nodiscard]] Tensor with_first_layer(const Network& network, const Points& points, double scale,
                                      std::uint64_t seed);

}  // namespace pinn::detail
