#pragma once

#include <pinn/derivatives/residual.hpp>
#include <pinn/distributed/runtime.hpp>
#include <pinn/prediction/network.hpp>

namespace pinn {

/// Evaluates `Network::predict` with the points split over all devices of all ranks. Collective.
/// Each rank gets the whole result, in the order of the points, on the host.
///
/// The points are rank 0's; those of other ranks are ignored. All ranks must have the same network.
[[nodiscard]] Tensor predict(const Runtime& runtime, const Network& network, const Tensor& x,
                             const Operator& op = {});
[[nodiscard]] Tensor predict(const Runtime& runtime, const Network& network, const Points& x,
                             const Operator& op = {});

/// Wraps `residual` as an operator whose result has a column for each equation.
[[nodiscard]] Operator as_operator(Residual residual);

}  // namespace pinn
