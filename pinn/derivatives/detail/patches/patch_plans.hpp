// One plan of the taylor engine, taken apart for a decomposed network. The jets of its outputs are
// sums over the patches, so those go forward alone; the residuals are taken of the sums; and their
// adjoints go back through each patch.
#pragma once

#include <pinn/derivatives/detail/symbolic/plan.hpp>
#include <pinn/nn/detail/partition_of_unity.hpp>

namespace pinn::detail {

/// Its "residuals" are the patch's parts of the jets with these `channels`, output after output. A
/// row has the point, the adjoints of those jets, and the patch's frame. The plan serves all
/// patches of one kind whose ramps have the same axes.
[[nodiscard]] Plan plan_for_patch(const FNN& network, const Patch& patch, const Channels& channels);

/// For `stand_in`. Its "residuals" are all results of `whole`'s, and a row has the summed jets
/// after its own `columns`.
[[nodiscard]] Plan plan_for_sums(const Plan& whole, int columns);
/// The least network that a kernel takes, with the variables after this many `weights`.
[[nodiscard]] Architecture stand_in(std::int64_t weights);

}  // namespace pinn::detail
