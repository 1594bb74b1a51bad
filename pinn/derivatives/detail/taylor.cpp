#include <algorithm>
#include <utility>

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <pinn/derivatives/detail/factors.hpp>
#include <pinn/derivatives/detail/taylor.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/waiting.hpp>
#include <pinn/geometry/shard.hpp>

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
    : planning_(std::move(fnn), std::move(equations)), kernel_(kernel), workers_(threads) {}

int TaylorEvaluator::lanes(const Request& request) const {
  return kernel_.vector_bytes / static_cast<int>(request.parameters.itemsize());
}

int TaylorEvaluator::useful_threads(const Request& request) const {
  const std::int64_t count = request.points.size(0);
  const std::int64_t vectors = (count + lanes(request) - 1) / lanes(request);
  const std::int64_t work = count * channels().count() * request.parameters.numel();
  return static_cast<int>(std::clamp<std::int64_t>(std::min(vectors, work / least_work_per_thread),
                                                   1, std::ssize(workers_)));
}

Layout TaylorEvaluator::allocate(const Request& request, const Plan& plan) {
  Layout layout = lay_out(planning_.network(), plan, static_cast<int>(request.points.size(1)),
                          {.lanes = lanes(request), .bytes = kernel_.vector_bytes});
  const std::int64_t bytes = layout.size * kernel_.vector_bytes;
  for (Worker& worker : workers_) {
    // LibTorch aligns its memory for the widest vectors.
    if (!worker.workspace.defined() || worker.workspace.numel() < bytes) {
      worker.workspace = at::zeros({bytes}, at::kByte);
    }
    if (&worker != workers_.data() && request.parameters.scalar_type() != dtype_) {
      worker.gradient = at::zeros(request.parameters.sizes(), request.parameters.options());
    }
  }
  dtype_ = request.parameters.scalar_type();
  return layout;
}

void TaylorEvaluator::refresh(const Request& request) {
  if (planning_.refresh(request) || request.parameters.scalar_type() != dtype_) {
    layout_ = allocate(request, planning_.plan());
  }
}

template <class T>
void TaylorEvaluator::sweep(const Request& request, const Pass& pass) {
  const Plan& plan = pass.plan;
  const int threads = useful_threads(request);
  const std::int64_t factor_count = pass.factors.defined() ? pass.factors.size(1) : 0;
  const std::int64_t count = request.points.size(0);
  const std::int64_t dim = request.points.size(1);
  const std::int64_t lanes = this->lanes(request);
  T* const gradient = data_from<T>(request.gradient, 0);
  std::vector<Job<T>> jobs;
  for (int t = 0; t < threads; ++t) {
    Worker& worker = workers_[t];
    const Shard vectors = shard_of((count + lanes - 1) / lanes, t, threads);
    const std::int64_t first = vectors.begin * lanes;
    worker.squares.assign(plan.terms, 0);
    jobs.push_back({.network = planning_.network(),
                    .plan = plan,
                    .layout = pass.layout,
                    .parameters = data_from<T>(request.parameters, 0),
                    .points = data_from<T>(request.points, first * dim),
                    .count = std::min(vectors.end * lanes, count) - first,
                    .dim = static_cast<int>(dim),
                    .workspace = worker.workspace.data_ptr(),
                    .squares = worker.squares.data(),
                    .gradient = t > 0 && gradient ? data_from<T>(worker.gradient, 0) : gradient,
                    .residuals = data_from<T>(request.residuals, first * plan.terms),
                    .laps = t == 0 ? pass.laps : nullptr,
                    .factors = data_from<T>(pass.factors, first * factor_count),
                    .factor_count = factor_count});
  }
#pragma omp parallel num_threads(threads)
  {
#pragma omp for schedule(static)
    for (int t = 0; t < threads; ++t) kernel_.run(jobs[t]);
    // Each thread sums one slice of all the gradients, in a fixed order, and clears it.
#pragma omp for schedule(static) nowait
    for (int slice = 0; slice < (gradient ? threads : 0); ++slice) {
      const Shard part = shard_of(request.parameters.numel(), slice, threads);
      for (const Job<T>& job : std::span(jobs).subspan(1)) {
        for (auto i = part.begin; i < part.end; ++i) {
          gradient[i] += std::exchange(job.gradient[i], 0);
        }
      }
    }
  }
  for (int term = 0; request.losses.defined() && term < plan.terms; ++term) {
    double squares = 0;
    for (const Job<T>& job : jobs) squares += job.squares[term];
    *data_from<T>(request.losses, term) += static_cast<T>(request.weights[term] * squares);
  }
}

std::shared_ptr<const Script> TaylorEvaluator::begin(const Request& request) {
  if (request.points.size(0) == 0) return nullptr;
  refresh(request);

  Timeline* timeline = Timeline::current();
  Laps laps{.clock = now};
  timed(Phase::forward, [&] {
    with_number_type(request.parameters, [&]<class T>(T) {
      sweep<T>(request, {planning_.plan(), layout_, timeline != nullptr ? &laps : nullptr});
    });
  });
  if (timeline != nullptr) {
    timeline->split_last(Phase::backward, laps.backward / (laps.forward + laps.backward));
  }
  return nullptr;
}

Jacobian TaylorEvaluator::jacobian(const Request& request) {
  refresh(request);
  const Architecture& network = planning_.network();
  Jacobian jacobian;
  for (int term = 0; term < planning_.plan().terms; ++term) {
    const Plan& plan = planning_.plan_for(term);
    const Tensor factors =
        at::empty({request.points.size(0), factor_count(network, plan)}, request.points.options());
    with_number_type(factors, [&]<class T>(T) {
      sweep<T>(request, {plan, allocate(request, plan), nullptr, factors});
    });
    jacobian.push_back(rows_in(factors, network, plan, request.parameters));
  }
  return jacobian;
}

}  // namespace pinn::detail
