#include <algorithm>
#include <utility>

#include <ATen/ops/zeros.h>

#include <pinn/derivatives/detail/taylor.hpp>
#include <pinn/derivatives/detail/tracing/recorder.hpp>
#include <pinn/geometry/shard.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {
namespace {

/// Multiply-adds below which a thread costs more than it saves.
constexpr std::int64_t least_work_per_thread = 200'000;

template <class T>
T* data_from(const Tensor& tensor, std::int64_t offset) {
  return tensor.defined() ? tensor.data_ptr<T>() + offset : nullptr;
}

}  // namespace

TaylorEvaluator::TaylorEvaluator(FNN fnn, Equations equations, int threads, const Kernel& kernel)
    : fnn_(std::move(fnn)),
      equations_(std::move(equations)),
      network_(architecture_of(fnn_)),
      kernel_(kernel),
      workers_(threads) {}

void TaylorEvaluator::prepare(const Request& request) {
  // Two points are enough to see whether the functions still treat each alike and apart.
  Formulas formulas = record(fnn_, equations_, request.points.slice(0, 0, 2));
  const at::ScalarType dtype = request.parameters.scalar_type();
  if (formulas == formulas_ && std::ranges::equal(request.weights, weights_) && dtype == dtype_) {
    return;
  }
  plan_ = make_plan(formulas, fnn_.layers().back(), request.weights);
  allocate(request);
  formulas_ = std::move(formulas);
  weights_.assign(request.weights.begin(), request.weights.end());
  dtype_ = dtype;
}

void TaylorEvaluator::allocate(const Request& request) {
  const int lanes = kernel_.vector_bytes / static_cast<int>(request.parameters.itemsize());
  layout_ = lay_out(network_, plan_, static_cast<int>(request.points.size(1)),
                    {.lanes = lanes, .bytes = kernel_.vector_bytes});
  const std::int64_t bytes = layout_.size * kernel_.vector_bytes;
  for (Worker& worker : workers_) {
    // LibTorch aligns its memory for the widest vectors.
    if (!worker.workspace.defined() || worker.workspace.numel() < bytes) {
      worker.workspace = at::zeros({bytes}, at::kByte);
    }
    if (&worker != workers_.data() && request.parameters.scalar_type() != dtype_) {
      worker.gradient = at::zeros({network_.parameters}, request.parameters.options());
    }
  }
}

template <class T>
void TaylorEvaluator::sweep(const Request& request, int threads) {
  const std::int64_t count = request.points.size(0);
  const std::int64_t dim = request.points.size(1);
  const std::int64_t lanes = kernel_.vector_bytes / sizeof(T);
  T* const gradient = data_from<T>(request.gradient, 0);
  std::vector<Job<T>> jobs;
  for (int t = 0; t < threads; ++t) {
    Worker& worker = workers_[t];
    const Shard vectors = shard_of((count + lanes - 1) / lanes, t, threads);
    const std::int64_t first = vectors.begin * lanes;
    worker.squares.assign(plan_.terms, 0);
    jobs.push_back({.network = network_,
                    .plan = plan_,
                    .layout = layout_,
                    .parameters = data_from<T>(request.parameters, 0),
                    .points = data_from<T>(request.points, first * dim),
                    .count = std::min(vectors.end * lanes, count) - first,
                    .dim = static_cast<int>(dim),
                    .workspace = worker.workspace.data_ptr(),
                    .squares = worker.squares.data(),
                    .gradient = t > 0 && gradient ? data_from<T>(worker.gradient, 0) : gradient,
                    .residuals = data_from<T>(request.residuals, first * plan_.terms)});
  }
#pragma omp parallel num_threads(threads)
  {
#pragma omp for schedule(static)
    for (int t = 0; t < threads; ++t) kernel_.run(jobs[t]);
    // Each thread sums one slice of all the gradients, in a fixed order, and clears it.
#pragma omp for schedule(static) nowait
    for (int slice = 0; slice < (gradient ? threads : 0); ++slice) {
      const Shard part = shard_of(network_.parameters, slice, threads);
      for (const Job<T>& job : std::span(jobs).subspan(1)) {
        for (auto i = part.begin; i < part.end; ++i) {
          gradient[i] += std::exchange(job.gradient[i], 0);
        }
      }
    }
  }
}

std::vector<double> TaylorEvaluator::evaluate(const Request& request) {
  std::vector<double> squares(request.weights.size());
  const std::int64_t count = request.points.size(0);
  if (count == 0) return squares;
  prepare(request);

  const std::int64_t lanes = kernel_.vector_bytes / request.parameters.element_size();
  const std::int64_t work = count * plan_.channels.count() * network_.parameters;
  const std::int64_t useful = std::min((count + lanes - 1) / lanes, work / least_work_per_thread);
  const auto threads = static_cast<int>(std::clamp<std::int64_t>(useful, 1, std::ssize(workers_)));
  if (dtype_ == at::kDouble) {
    sweep<double>(request, threads);
  } else {
    sweep<float>(request, threads);
  }
  for (const Worker& worker : std::span(workers_).first(threads)) {
    std::ranges::transform(squares, worker.squares, squares.begin(), std::plus());
  }
  return squares;
}

}  // namespace pinn::detail
