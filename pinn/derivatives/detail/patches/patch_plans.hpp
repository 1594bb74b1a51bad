// A plan of the taylor engine, split into stages for a decomposed network. The jets of the outputs
// are sums over the patches, so each patch runs forward alone; the residuals are evaluated on the
// sums; and their adjoints go back through each patch.
#pragma once

#include <pinn/derivatives/detail/symbolic/plan.hpp>
#include <pinn/nn/detail/partition_of_unity.hpp>

namespace pinn::detail {

/// Returns the plan for one patch, whose "residuals" are the patch's parts of the jets with these
/// `channels`, output after output. An input row has the point, the adjoints of those jets, and the
/// patch's frame. The plan serves all patches of one kind whose ramps have the same axes.
[[nodiscard]] Plan plan_for_patch(const FNN& network, const Patch& patch, const Channels& channels);

/// Returns the plan that evaluates the summed jets, to be run on the `stand_in` network. The plan's
/// "residuals" are all results of `whole.residuals`, and an input row has the summed jets after the
/// point's own `columns`.
[[nodiscard]] Plan plan_for_sums(const Plan& whole, int columns);
/// Returns the smallest network that a kernel accepts, with the variables placed after this many
/// `weights` in the parameters.
[[nodiscard]] Architecture stand_in(std::int64_t weights);

}  // namespace pinn::detail
