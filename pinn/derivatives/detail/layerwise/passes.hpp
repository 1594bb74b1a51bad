// The GPU's passes through a network. They take a block of points a layer at a time: cuBLAS for the
// products, and one kernel between each two. They run on the CPU too, for tests.
#pragma once

#include <cstdint>
#include <span>

#include <pinn/derivatives/detail/layerwise/tables.hpp>
#include <pinn/distributed/detail/command_list.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// The inputs and outputs of the passes, which are on one device. The outputs are optional, and are
/// those of a `Job` or a `Request`.
struct DeviceJob {
  const Architecture& network;
  /// The plans, which differ only in their programs.
  std::span<const Tables> plans;
  /// The parameters, with a row for each tile.
  Tensor parameters;
  Tensor points;
  /// The number of consecutive points that share a row of parameters; 0 if all do.
  std::int64_t tile = 0;
  /// The number of each tile's plan, as int32; undefined if there is one plan.
  Tensor plan_of_tile;
  Tensor losses;
  /// An accumulator with the shape of `parameters`.
  Tensor gradient;
  Tensor residuals;
  Tensor factors;
};

/// Returns the commands that do `job`, in blocks as large as fit in `workspace_bytes`.
[[nodiscard]] CommandList passes_for(const DeviceJob& job, std::int64_t workspace_bytes);

}  // namespace pinn::detail
