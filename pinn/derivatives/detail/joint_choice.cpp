#include <cmath>
#include <cstdlib>
#include <utility>

#include <ATen/ops/cat.h>
#include <c10/core/DeviceGuard.h>
#include <fmt/format.h>

#include <pinn/derivatives/detail/joint_choice.hpp>
#include <pinn/derivatives/detail/joint_taylor.hpp>
#include <pinn/derivatives/detail/tiled/tiled.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>
#include <pinn/detail/support/names.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {
namespace {

enum class GpuKernel : std::uint8_t { faster, fused, layered };

GpuKernel wanted_kernel() {
  constexpr Names<GpuKernel, 3> names{
      {{"auto", GpuKernel::faster}, {"fused", GpuKernel::fused}, {"layered", GpuKernel::layered}}};
  const char* setting = std::getenv("PINN_GPU_KERNEL");
  if (setting == nullptr || *setting == '\0') return GpuKernel::faster;
  return value_named(names, setting, "PINN_GPU_KERNEL");
}

/// Returns the commands that do `joint` a term at a time.
CommandList one_by_one(const JointRequest& joint) {
  CommandList all{{Phase::forward, [losses = joint.losses, gradient = joint.gradient] {
                     losses.zero_();
                     gradient.zero_();
                   }}};
  for (auto [engine, request, first_equation] : joint.terms) {
    request.losses = joint.losses.narrow(0, first_equation, std::ssize(request.weights));
    request.repeated_draw.reset();  // so that the engine does not keep its workspace
    const auto commands = engine->begin(request);
    all.insert(all.end(), commands->begin(), commands->end());
  }
  return all;
}

/// Returns the larger of the relative distances between the two ways' gradients and losses.
double disagreement(const CommandList& a, const CommandList& b, const JointRequest& request) {
  const auto outcome_of = [&](const CommandList& commands) {
    run(commands);
    return at::cat({request.gradient, request.losses}).to(at::kCPU, at::kDouble);
  };
  const Tensor expected = outcome_of(b);
  // A loss that is not finite is for training to report.
  if (!expected.isfinite().all().item<bool>()) return 0;
  const Tensor errors = outcome_of(a).sub(expected);
  const auto relative = [&](std::int64_t first, std::int64_t end) {
    return errors.slice(0, first, end).norm().div(expected.slice(0, first, end).norm().add(1e-300));
  };
  const std::int64_t middle = request.gradient.numel();
  return relative(0, middle).maximum(relative(middle, errors.numel())).item<double>();
}

JointChoice race(const JointRequest& request, const DeviceContext& device_context, bool is_forced) {
  const c10::DeviceGuard current(device_context.device);
  device_context.synchronize();
  auto tiled = std::make_unique<TiledEvaluator>(gpu_limits());
  const CommandList fused = *tiled->begin(request);
  const CommandList layered = one_by_one(request);
  // This allows for the rounding of a gradient whose summands nearly cancel, and for TF32.
  const double tolerance = std::cbrt(epsilon_of(request.parameters.scalar_type()));
  if (const double distance = disagreement(fused, layered, request); !(distance <= tolerance)) {
    return {.remark = fmt::format("the GPU's fused kernel is not used, as it differs from the "
                                  "layered path by {:.1e}",
                                  distance)};
  }
  const auto seconds = [&](const CommandList& commands) {
    return seconds_on_gpu([&] { run(commands); }, device_context.peers->capturable());
  };
  if (!is_forced && seconds(layered) < seconds(fused)) return {};
  return {std::move(tiled)};
}

}  // namespace

JointChoice choose_joint_evaluator(const std::function<JointRequest()>& request,
                                   const DeviceContext& device_context, int threads) {
  if (!device_context.queues) return {std::make_unique<JointTaylorEvaluator>(threads)};
  const GpuKernel wanted = wanted_kernel();
  if (wanted == GpuKernel::layered || !device_context.device.is_cuda()) return {};
  try {
    return race(request(), device_context, wanted == GpuKernel::fused);
  } catch (const Uncovered& reason) {
    if (wanted != GpuKernel::fused) return {};
    return {.remark =
                fmt::format("the GPU's fused kernel is not used, as the model {}", reason.what())};
  }
}

}  // namespace pinn::detail
