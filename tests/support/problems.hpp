// A small problem with a known solution, for tests of everything around the engines.
#pragma once

#include <numbers>
#include <string>
#include <utility>

#include <pinn/distributed/detail/assembly.hpp>
#include <pinn/pinn.hpp>

namespace pinn::test {

inline constexpr double pi = std::numbers::pi;
inline constexpr ModelOptions quiet{.log = nullptr};
inline constexpr ModelOptions quiet_double{.precision = Precision::float64, .log = nullptr};

inline Tensor column(const Tensor& matrix, int i) { return matrix.slice(1, i, i + 1); }

/// The largest difference, relative to the largest of the expected values.
inline double relative_distance(const Tensor& found, const Tensor& expected) {
  return ((found - expected).abs().max() / expected.abs().max().clamp_min(1e-300)).item<double>();
}

inline Rectangle square() { return {{0, 0}, {1, 1}}; }

inline Tensor bump(const Tensor& x) { return sin(pi * x).prod(1, /*keepdim=*/true); }

/// The residual of a Poisson equation that `bump` solves.
inline Tensor poisson(const Tensor& x, const Tensor& u) {
  return laplacian(u, x) + 2 * pi * pi * bump(x);
}

inline PDEOptions few_points() {
  return {.num_domain = 41, .num_boundary = 16, .num_test = 25, .solution = bump};
}

inline PDE problem_with(Residual residual = poisson, PDEOptions options = few_points()) {
  return {square(), std::move(residual), {DirichletBC(square(), 0.0)}, std::move(options)};
}

inline PointSetBC observed_bump(std::int64_t count, std::int64_t batch_size) {
  const Points x = square().sample(Region::interior, {count, Sequence::halton});
  return {x, (pi * x.array()).sin().rowwise().prod(), {.batch_size = batch_size}};
}

inline FNN small_net(Transforms transforms = {}) {
  return {{2, 12, 12, 1}, "tanh", {.transforms = std::move(transforms)}};
}

/// Returns a list of `count` CPU devices, such as "cpu:0,cpu:1".
inline std::string cpus(int count) {
  std::string list = "cpu:0";
  for (int i = 1; i < count; ++i) list += ",cpu:" + std::to_string(i);
  return list;
}

inline Runtime alone(int threads = 1) {
  return Runtime({.threads = threads, .ranks = Ranks::alone, .devices = "cpu"});
}

/// Makes CPUs take the path of a GPU: the layerwise engine, and steps queued as command lists.
inline void queue_work(detail::DevicePool& pool) {
  for (detail::DeviceContext& device_context : pool.contexts()) device_context.queues = true;
}

inline Model compiled(const PDE& problem = problem_with(), const CompileOptions& options = {},
                      const ModelOptions& model_options = quiet, const Runtime& runtime = alone()) {
  Model model(runtime, problem, small_net(), model_options);
  model.compile(Adam{.lr = 1e-2}, options);
  return model;
}

inline Tensor weights(const Model& model) { return model.network().parameters(); }

}  // namespace pinn::test
