// Chooses whether the terms of a loss share one sweep.
#pragma once

#include <memory>
#include <string>

#include <pinn/derivatives/detail/joint.hpp>
#include <pinn/distributed/detail/device_pool.hpp>

namespace pinn::detail {

struct JointChoice {
  /// Null if the terms are better taken one by one.
  std::unique_ptr<JointEvaluator> evaluator;
  /// A line for the log, or none.
  std::string remark;
};

/// On a GPU, runs `request()` on the fused kernel and on the layered path, and takes the fused
/// kernel if it agrees and is the faster. PINN_GPU_KERNEL may name the one to take instead.
[[nodiscard]] JointChoice choose_joint_evaluator(const std::function<JointRequest()>& request,
                                                 const DeviceContext& device_context, int threads);

}  // namespace pinn::detail
