// A plan of the taylor engine, split into stages for a field of several patches. The jets of the
// outputs are sums over the patches, so each patch runs forward alone; the residuals are evaluated
// on the sums; and their adjoints go back through each patch.
#pragma once

#include <map>

#include <pinn/derivatives/detail/jacobian.hpp>
#include <pinn/derivatives/detail/symbolic/plan.hpp>
#include <pinn/nn/detail/neural_field.hpp>

namespace pinn::detail {

/// The plans of a field's patches, one for each form.
class PatchPlans {
 public:
  /// Returns the plan for a patch, whose "residuals" are the patch's parts of the jets with these
  /// `channels`, output after output. An input row has the point, the adjoints of those jets, and
  /// the patch's frame. The result lasts until other channels are asked for.
  [[nodiscard]] const Plan& of(const FNN& fnn, const Patch& patch, const Channels& channels);

 private:
  Channels channels_;
  std::map<int, Plan> plans_;
};

/// Returns a patch's piece of a Jacobian of `count` rows, in float64, given its `factors` at the
/// rows `numbers`.
[[nodiscard]] Piece piece_of(const Patch& patch, const Rows& factors,
                             const std::vector<std::int64_t>& numbers, std::int64_t count);

/// Returns the plan that evaluates the summed jets, to be run on the `stand_in` network. The plan's
/// "residuals" are all results of `whole.residuals`, and an input row has the summed jets after the
/// point's own `columns`.
[[nodiscard]] Plan plan_for_sums(const Plan& whole, int columns);
/// Returns the smallest network that a kernel accepts, with the variables placed after this many
/// `weights` in the parameters.
[[nodiscard]] Architecture stand_in(std::int64_t weights);

}  // namespace pinn::detail
