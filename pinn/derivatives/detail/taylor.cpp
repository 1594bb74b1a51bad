#include <algorithm>
#include <utility>

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <pinn/derivatives/detail/factors.hpp>
#include <pinn/derivatives/detail/taylor.hpp>
#include <pinn/detail/parallel.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/waiting.hpp>
#include <pinn/geometry/shard.hpp>

namespace pinn::detail {
namespace {

/// The number of multiply-adds below which a thread costs more than it saves.
constexpr std::int64_t least_work_per_thread = 200'000;
/// The least number of points worth splitting off as a range. Each range has a gradient buffer of
/// its own, which costs as much as ten to twenty points.
constexpr std::int64_t least_run = 128;
constexpr int most_rounds = 6;

template <class T>
T* data_from(const Tensor& tensor, std::int64_t offset) {
  return tensor.defined() ? tensor.data_ptr<T>() + offset : nullptr;
}

/// Cuts the points, at SIMD vector boundaries, into contiguous ranges for the threads to take in
/// turn. The ranges halve from round to round, so that threads on faster and slower cores end
/// together.
std::vector<Shard> runs_of(std::int64_t points, std::int64_t lanes, int threads) {
  const std::int64_t vectors = (points + lanes - 1) / lanes;
  std::vector<Shard> runs;
  for (std::int64_t done = 0, round = 1; done < vectors; ++round) {
    const std::int64_t left = vectors - done;
    const bool is_last =
        threads == 1 || round == most_rounds || left * lanes < 2 * least_run * threads;
    const std::int64_t taken = is_last ? left : left / 2;
    for (int i = 0; i < threads; ++i) {
      const Shard run = shard_of(taken, i, threads);
      runs.push_back({(done + run.begin) * lanes, std::min((done + run.end) * lanes, points)});
    }
    done += taken;
  }
  return runs;
}

/// Adds a slice of each later job's gradient to `sum`, in a fixed order, and zeroes that slice.
template <class T>
void collect(std::span<const Job<T>> later, Shard slice, T* sum) {
  for (const Job<T>& job : later) {
    for (auto i = slice.begin; i < slice.end; ++i) sum[i] += std::exchange(job.gradient[i], 0);
  }
}

}  // namespace

TaylorEvaluator::TaylorEvaluator(FNN fnn, Equations equations, int threads, const Kernel& kernel)
    : FusedEvaluator(std::move(fnn), std::move(equations)), kernel_(kernel), workspaces_(threads) {}

int TaylorEvaluator::lanes(const Request& request) const {
  return kernel_.vector_bytes / static_cast<int>(request.parameters.itemsize());
}

int TaylorEvaluator::useful_threads(const Request& request) const {
  const std::int64_t count = request.points.size(0);
  const std::int64_t vectors = (count + lanes(request) - 1) / lanes(request);
  const std::int64_t work = count * channels().count() * request.parameters.numel();
  return static_cast<int>(std::clamp<std::int64_t>(std::min(vectors, work / least_work_per_thread),
                                                   1, std::ssize(workspaces_)));
}

Layout TaylorEvaluator::allocate(const Request& request, const Plan& plan) {
  Layout layout = lay_out(planning().network(), plan, static_cast<int>(request.points.size(1)),
                          {.lanes = lanes(request), .bytes = kernel_.vector_bytes});
  const std::int64_t bytes = layout.size * kernel_.vector_bytes;
  for (Tensor& workspace : workspaces_) {
    // LibTorch aligns its memory for the widest vectors.
    if (!workspace.defined() || workspace.numel() < bytes) {
      workspace = at::zeros({bytes}, at::kByte);
    }
  }
  if (request.parameters.scalar_type() != dtype_) gradients_.clear();
  dtype_ = request.parameters.scalar_type();
  return layout;
}

void TaylorEvaluator::refresh(const Request& request) {
  if (planning().refresh(request) || request.parameters.scalar_type() != dtype_) {
    layout_ = allocate(request, planning().plan());
  }
}

template <class T>
void TaylorEvaluator::sweep(const Request& request, const Pass& pass) {
  const Plan& plan = pass.plan;
  const int threads = useful_threads(request);
  const std::int64_t factor_count = pass.factors.defined() ? pass.factors.size(1) : 0;
  const std::int64_t dim = request.points.size(1);
  const std::vector<Shard> runs = runs_of(request.points.size(0), lanes(request), threads);
  T* const gradient = data_from<T>(request.gradient, 0);
  while (gradient != nullptr && gradients_.size() + 1 < runs.size()) {
    gradients_.push_back(at::zeros(request.parameters.sizes(), request.parameters.options()));
  }
  std::vector squares(runs.size(), std::vector<double>(plan.terms));
  std::vector<Job<T>> jobs;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::int64_t first = runs[i].begin;
    jobs.push_back({.network = planning().network(),
                    .plan = plan,
                    .layout = pass.layout,
                    .parameters = data_from<T>(request.parameters, 0),
                    .points = data_from<T>(request.points, first * dim),
                    .count = runs[i].size(),
                    .dim = static_cast<int>(dim),
                    .squares = squares[i].data(),
                    .gradient = i > 0 && gradient ? data_from<T>(gradients_[i - 1], 0) : gradient,
                    .residuals = data_from<T>(request.residuals, first * plan.terms),
                    .laps = i == 0 ? pass.laps : nullptr,
                    .factors = data_from<T>(pass.factors, first * factor_count),
                    .factor_count = factor_count});
  }
  in_parallel(std::ssize(jobs), threads, [&](std::int64_t i, int thread) {
    jobs[i].workspace = workspaces_[thread].data_ptr();
    kernel_.run(jobs[i]);
  });
  in_parallel(gradient != nullptr ? threads : 0, threads, [&](std::int64_t slice, int) {
    collect<T>(std::span(jobs).subspan(1),
               shard_of(request.parameters.numel(), static_cast<int>(slice), threads), gradient);
  });
  for (int term = 0; request.losses.defined() && term < plan.terms; ++term) {
    double sum = 0;
    for (const Job<T>& job : jobs) sum += job.squares[term];
    *data_from<T>(request.losses, term) += static_cast<T>(request.weights[term] * sum);
  }
}

std::shared_ptr<const CommandList> TaylorEvaluator::begin(const Request& request) {
  if (request.points.size(0) == 0) return nullptr;
  refresh(request);

  Timeline* timeline = Timeline::current();
  Laps laps{.clock = now};
  timed(Phase::forward, [&] {
    with_number_type(request.parameters, [&]<class T>(T) {
      sweep<T>(request, {planning().plan(), layout_, timeline != nullptr ? &laps : nullptr});
    });
  });
  if (timeline != nullptr) {
    timeline->split_last(Phase::backward, laps.backward / (laps.forward + laps.backward));
  }
  return nullptr;
}

Jacobian TaylorEvaluator::jacobian(const Request& request) {
  refresh(request);
  const Architecture& network = planning().network();
  Jacobian jacobian;
  for (const Plan& plan : planning().plans_of_jacobian()) {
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
