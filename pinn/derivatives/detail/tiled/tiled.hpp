// The joint engine for a GPU: one kernel for all terms, and one that adds up its blocks' sums.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <pinn/derivatives/detail/joint.hpp>
#include <pinn/derivatives/detail/layerwise/tables.hpp>
#include <pinn/distributed/detail/gpu.hpp>

namespace pinn::detail {

/// Covers layers up to 64 wide with no gates, skips or factorised weights, if four points' jets fit
/// in shared memory. It runs on the CPU too, for tests.
class TiledEvaluator final : public JointEvaluator {
 public:
  explicit TiledEvaluator(GpuLimits limits) : limits_(limits) {}

  std::shared_ptr<const CommandList> begin(const JointRequest& request) override;

 private:
  struct Uploaded {
    Tensor points;
    Tables tables;
    std::int64_t revision;
  };

  /// Whether the commands serve `request`, once the tables have been filled with its plans.
  [[nodiscard]] bool can_keep_commands(const JointRequest& request) const;
  template <class T>
  [[nodiscard]] CommandList write(const JointRequest& request) const;

  GpuLimits limits_;
  std::vector<Uploaded> terms_;
  /// The parameters, the losses and the gradient that the commands work on.
  std::array<Tensor, 3> memory_;
  std::shared_ptr<const CommandList> commands_;
};

}  // namespace pinn::detail
