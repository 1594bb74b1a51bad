#pragma once

#include <vector>

#include <pinn/derivatives/detail/layerwise/layerwise.hpp>
#include <pinn/derivatives/detail/patches/patch_plans.hpp>

namespace pinn::detail {

/// The GPU's engine for a field of several patches. Each patch's points are cut into tiles of one
/// size, and the tiles of all patches that have one subnetwork go through it in batched products.
/// So the number of launches does not grow with the number of patches.
class BatchedEvaluator final : public DeviceEvaluator {
 public:
  using DeviceEvaluator::DeviceEvaluator;

  [[nodiscard]] Jacobian jacobian(const Request& request) override;

 private:
  class Batch;

  [[nodiscard]] CommandList write(const Request& request, const Tables& tables) override;
  [[nodiscard]] bool follows_points() const override { return true; }

  [[nodiscard]] std::vector<Batch> batches_for(const Request& request);
  /// Adds the commands that sum the batches' jets, and returns the matrix of those sums.
  Tensor sum_jets(const std::vector<Batch>& batches, const Request& request,
                  CommandList& commands) const;

  PatchPlans plans_;
};

}  // namespace pinn::detail
