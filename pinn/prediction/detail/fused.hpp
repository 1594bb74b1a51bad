#pragma once

#include <cstdint>

#include <pinn/prediction/network.hpp>

namespace pinn::detail {

/// With fewer points, checking the user's functions may cost more than the kernel saves.
inline constexpr std::int64_t least_fused_points = 8192;

/// Computes the result of `Network::predict` with the CPU's fused kernel. Returns an undefined
/// tensor if the kernel cannot run the network and `op` or would be no faster, or if either throws.
[[nodiscard]] Tensor fused_prediction(const Network& network, const Tensor& x, const Operator& op);

/// Whether `op` treats each point independently, so that `x` can be taken in blocks. The operator
/// is examined at 128 of the points, and does not pass if it throws there.
[[nodiscard]] bool is_pointwise(const Network& network, const Tensor& x, const Operator& op);

}  // namespace pinn::detail
