#pragma once

#include <pinn/derivatives/residual.hpp>
#include <pinn/distributed/runtime.hpp>
#include <pinn/prediction/network.hpp>

namespace pinn {

/// Collective. As `Network::predict`, with the points split over all devices of all ranks. Each
/// rank gets the whole result, in the order of the points, on the host.
///
/// The points are rank 0's; the other ranks' are not looked at. All must have the same network.
[[nodiscard]] Tensor predict(const Runtime& runtime, const Network& network, const Tensor& x,
                             const Operator& op = {});
[[nodiscard]] Tensor predict(const Runtime& runtime, const Network& network, const Points& x,
                             const Operator& op = {});

/// With a column for each equation.
[[nodiscard]] Operator as_operator(Residual residual);

}  // namespace pinn
