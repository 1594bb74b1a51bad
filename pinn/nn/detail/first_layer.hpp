#pragma once

#include <cstdint>

#include <pinn/nn/network.hpp>

namespace pinn::detail {

/// With a first layer that resolves finer detail. Across the range of each input at `points`, a
/// neuron's sum changes by up to twice `scale`, and it is zero at one of the points.
[[nodiscard]] Network with_first_layer(const Network& network, const Points& points, double scale,
                                       std::uint64_t seed);

}  // namespace pinn::detail
