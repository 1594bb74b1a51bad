// Runs both engines on one case.
#pragma once

#include <cstdint>
#include <vector>

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include <pinn/derivatives/detail/autograd.hpp>
#include <pinn/derivatives/detail/layerwise/layerwise.hpp>
#include <pinn/derivatives/detail/taylor.hpp>
#include <pinn/derivatives/detail/tiled/tiled.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/gpu.hpp>
#include <pinn/nn/detail/forward.hpp>

#include "support/problems.hpp"

namespace pinn::test {

/// Returns numbers that are uniform on (-1, 1).
inline Tensor random_tensor(at::IntArrayRef sizes, std::uint64_t seed) {
  return 2 * at::rand(sizes, at::detail::createCPUGenerator(seed), at::kDouble) - 1;
}

struct Outcome {
  Tensor residuals;
  Tensor gradient;
  std::vector<double> squares;
};

struct Case {
  FNN fnn;
  Residual residual;
  Tensor points;
  std::vector<double> weights{1};
  /// The initial parameters plus noise, since initialisers leave the biases at zero.
  Tensor parameters = [this] {
    const Tensor initial = detail::initial_parameters(fnn, 1, at::kDouble);
    return (initial + 0.1 * random_tensor(initial.sizes(), 2)).to(points.scalar_type());
  }();

  /// The context that lists the trained variables, whose values come last in `parameters`.
  detail::Context context;

  [[nodiscard]] detail::Equations equations() const {
    return {.name = "case", .residual = detail::ignoring_data(residual), .context = context};
  }

  void train(const Variable& variable) {
    context.trained.push_back(variable.name());
    (*context.values)[variable.name()] = variable.initial();
    parameters = at::cat({parameters, parameters.new_full({1}, variable.initial())});
  }

  Outcome on(detail::Evaluator& evaluator, at::Device device = at::kCPU) const {
    const auto zeros = [&](at::IntArrayRef sizes) {
      return at::zeros(sizes, points.options().device(device));
    };
    const detail::Request request{.parameters = parameters.to(device),
                                  .points = points.to(device),
                                  .weights = weights,
                                  .losses = zeros({std::ssize(weights)}),
                                  .gradient = zeros(parameters.sizes()),
                                  .residuals = zeros({points.size(0), std::ssize(weights)})};
    evaluator.evaluate(request);
    return {request.residuals.cpu(), request.gradient.cpu(), detail::values_of(request.losses)};
  }

  [[nodiscard]] Outcome on_autograd() const {
    detail::AutogradEvaluator evaluator(fnn, equations(), detail::Blocks::small);
    return on(evaluator);
  }

  [[nodiscard]] Outcome on_taylor(int threads = 1,
                                  const detail::Kernel& kernel = detail::chosen_kernel()) const {
    detail::TaylorEvaluator evaluator(fnn, equations(), threads, kernel);
    return on(evaluator);
  }
};

inline void expect_same(const Outcome& found, const Outcome& expected, double tolerance) {
  for (int t = 0; t < std::ssize(expected.squares); ++t) {
    EXPECT_LE(relative_distance(column(found.residuals, t), column(expected.residuals, t)),
              tolerance);
    EXPECT_NEAR(found.squares[t], expected.squares[t], tolerance * expected.squares[t]);
  }
  EXPECT_LE(relative_distance(found.gradient, expected.gradient), tolerance);
}

/// Checks the GPU's fused kernel on `device`, with the case given twice, as two terms. It must
/// cover small networks that are plainly wired.
inline void expect_tiles_agree(const Case& problem, at::Device device, detail::GpuLimits limits,
                               const Outcome& expected, double tolerance) {
  detail::LayerwiseEvaluator alone(problem.fnn, problem.equations());
  const auto count = static_cast<int>(problem.weights.size());
  const detail::Request request{.parameters = problem.parameters.to(device),
                                .points = problem.points.to(device),
                                .weights = problem.weights};
  const detail::JointRequest joint{
      .terms = {{&alone, request, 0}, {&alone, request, count}},
      .parameters = request.parameters,
      .losses = request.parameters.new_ones({2L * count}),
      .gradient = request.parameters.new_ones(request.parameters.sizes()),
      .record = [&](const detail::JointRequest&) { alone.planning().refresh(request); }};
  try {
    detail::run(*detail::TiledEvaluator(limits).begin(joint));
  } catch (const detail::Uncovered& reason) {
    const detail::Architecture& network = alone.planning().network();
    const auto is_plain = [](const detail::Layer& layer) {
      return layer.outputs <= 20 && layer.junction == detail::Junction::direct;
    };
    EXPECT_TRUE(network.is_factorized || !std::ranges::all_of(network.layers, is_plain))
        << reason.what();
    return;
  }
  for (const Tensor& losses : joint.losses.cpu().split(count)) {
    expect_same({expected.residuals, joint.gradient.cpu() / 2, detail::values_of(losses)}, expected,
                tolerance);
  }
}

/// Compares the fused engine with autograd on every instruction set that this processor has, with
/// the GPU's kernels run on the host, and on every GPU.
inline void expect_engines_agree(const Case& problem, double tolerance = 1e-11, int threads = 1) {
  const Outcome expected = problem.on_autograd();
  for (const detail::Kernel* kernel : detail::available_kernels()) {
    SCOPED_TRACE(kernel->name);
    expect_same(problem.on_taylor(threads, *kernel), expected, tolerance);
  }
  // With this limit, a block holds from one point to all of them, as the cases vary.
  detail::LayerwiseEvaluator layerwise(problem.fnn, problem.equations(), 40'000);
  SCOPED_TRACE("the GPU's kernels");
  expect_same(problem.on(layerwise), expected, tolerance);
  expect_tiles_agree(problem, at::kCPU, {.processors = 1, .shared_bytes = 160 << 10}, expected,
                     tolerance);
  for (const DeviceInfo& gpu : detail::gpus().devices) {
    SCOPED_TRACE(gpu.id);
    const Runtime started({.ranks = Ranks::alone, .devices = gpu.id});
    started.pool().each([&](int) {
      expect_same(problem.on(layerwise, at::Device(gpu.id)), expected, tolerance);
      expect_tiles_agree(problem, at::Device(gpu.id), detail::gpu_limits(), expected, tolerance);
    });
  }
}

}  // namespace pinn::test
