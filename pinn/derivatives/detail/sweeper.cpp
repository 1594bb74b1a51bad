#include <algorithm>
#include <utility>

#include <ATen/ops/zeros.h>

#include <pinn/derivatives/detail/sweeper.hpp>
#include <pinn/detail/parallel.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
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
/// The least number of entries in all gradient buffers for which threads add them up faster.
constexpr std::int64_t least_sum_for_threads = 30'000;

template <class T>
T* data_from(const Tensor& tensor, std::int64_t offset) {
  return tensor.defined() ? tensor.data_ptr<T>() + offset : nullptr;
}

/// Cuts the points, at multiples of `lanes`, into contiguous ranges for the threads to take in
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

/// Returns the number of multiply-adds that a pass takes at `points`, up to a factor.
std::int64_t work_of(const Sweeper::Pass& pass, std::int64_t points) {
  return points * pass.plan.channels.count() * pass.request.parameters.numel();
}

/// A contiguous range of a pass's points, for one thread.
struct Range {
  const Sweeper::Pass* pass;
  Shard points;
};

/// Cuts up the passes, and puts the longest ranges first. A pass that is a small part of all the
/// work stays whole.
std::vector<Range> ranges_of(std::span<const Sweeper::Pass> passes, int lanes, int threads) {
  std::int64_t total = 0;
  for (const auto& pass : passes) total += work_of(pass, pass.request.points.size(0));
  std::vector<Range> ranges;
  for (const auto& pass : passes) {
    const std::int64_t count = pass.request.points.size(0);
    const bool is_small = 4 * work_of(pass, count) * threads < total;
    // Whole tiles are the fastest, if there are enough to share out evenly.
    const std::int64_t tile = lanes * pass.layout.tile_width;
    const std::int64_t unit = count >= 16 * tile * threads ? tile : lanes;
    for (const Shard run : runs_of(count, unit, is_small ? 1 : threads)) {
      if (run.size() > 0) ranges.push_back({&pass, run});
    }
  }
  std::ranges::stable_sort(ranges, std::greater(), [](const Range& range) {
    return work_of(*range.pass, range.points.size());
  });
  return ranges;
}

/// Adds a slice of each later job's gradient to `sum`, in a fixed order, and zeroes that slice.
template <class T>
void collect(std::span<const Job<T>> later, Shard slice, T* sum) {
  for (const Job<T>& job : later) {
    for (auto i = slice.begin; i < slice.end; ++i) sum[i] += std::exchange(job.gradient[i], 0);
  }
}

/// Adds up each pass's weighted `squares`, which has an entry for each of the `ranges`.
template <class T>
void add_losses(std::span<const Sweeper::Pass> passes, const std::vector<Range>& ranges,
                const std::vector<std::vector<double>>& squares, T* losses) {
  for (const Sweeper::Pass& pass : passes) {
    for (int term = 0; term < pass.plan.terms; ++term) {
      double sum = 0;
      for (std::size_t i = 0; i < ranges.size(); ++i) {
        if (ranges[i].pass == &pass) sum += squares[i][term];
      }
      losses[pass.first_equation + term] += static_cast<T>(pass.request.weights[term] * sum);
    }
  }
}

}  // namespace

int Sweeper::lanes(const Request& request) const {
  return kernel_.vector_bytes / static_cast<int>(request.parameters.itemsize());
}

int Sweeper::useful_threads(std::span<const Pass> passes) const {
  std::int64_t vectors = 0;
  std::int64_t work = 0;
  for (const Pass& pass : passes) {
    const std::int64_t count = pass.request.points.size(0);
    vectors += (count + lanes(pass.request) - 1) / lanes(pass.request);
    work += work_of(pass, count);
  }
  return static_cast<int>(std::clamp<std::int64_t>(std::min(vectors, work / least_work_per_thread),
                                                   1, std::ssize(workspaces_)));
}

Layout Sweeper::allocate(const Architecture& network, const Request& request, const Plan& plan) {
  Layout layout = lay_out(network, plan, static_cast<int>(request.points.size(1)),
                          {.lanes = lanes(request), .bytes = kernel_.vector_bytes});
  const std::int64_t bytes = layout.size * kernel_.vector_bytes;
  for (Tensor& workspace : workspaces_) {
    // LibTorch aligns its memory for the widest vectors.
    if (!workspace.defined() || workspace.numel() < bytes) {
      workspace = at::zeros({bytes}, at::kByte);
    }
  }
  if (!gradients_.empty() && gradients_[0].dtype() != request.parameters.dtype()) {
    gradients_.clear();
  }
  return layout;
}

template <class T>
void Sweeper::sweep(const Architecture& network, std::span<const Pass> passes, const Tensor& losses,
                    Laps* laps, const std::function<void()>& meanwhile) {
  const Request& common = passes.front().request;
  const int threads = useful_threads(passes);
  const std::vector<Range> ranges = ranges_of(passes, lanes(common), threads);
  T* const gradient = data_from<T>(common.gradient, 0);
  const bool has_buffers = gradient != nullptr && threads > 1;
  while (has_buffers && gradients_.size() + 1 < ranges.size()) {
    gradients_.push_back(at::zeros(common.parameters.sizes(), common.parameters.options()));
  }
  std::vector<std::vector<double>> squares;
  std::vector<Job<T>> jobs;
  for (const auto& [pass, points] : ranges) {
    const std::size_t i = jobs.size();
    const std::int64_t dim = pass->request.points.size(1);
    const std::int64_t factor_count = pass->factors.defined() ? pass->factors.size(1) : 0;
    jobs.push_back(
        {.network = network,
         .plan = pass->plan,
         .layout = pass->layout,
         .parameters = data_from<T>(common.parameters, 0),
         .points = data_from<T>(pass->request.points, points.begin * dim),
         .count = points.size(),
         .dim = static_cast<int>(dim),
         .squares = squares.emplace_back(pass->plan.terms).data(),
         .gradient = i > 0 && has_buffers ? data_from<T>(gradients_[i - 1], 0) : gradient,
         .residuals = data_from<T>(pass->request.residuals, points.begin * pass->plan.terms),
         .laps = i == 0 ? laps : nullptr,
         .factors = data_from<T>(pass->factors, points.begin * factor_count),
         .factor_count = factor_count});
  }
  const auto run_job = [&](std::int64_t i, int thread) {
    jobs[i].workspace = workspaces_[thread].data_ptr();
    kernel_.run(jobs[i]);
  };
  const std::exception_ptr failure =
      attempt([&] { in_parallel(std::ssize(jobs), threads, run_job, meanwhile); });
  // The buffers must be left clear, whatever `meanwhile` has thrown.
  const std::int64_t size = common.parameters.numel();
  const int slices = size * std::ssize(jobs) < least_sum_for_threads ? 1 : threads;
  in_parallel(has_buffers ? slices : 0, slices, [&](std::int64_t slice, int) {
    collect<T>(std::span(jobs).subspan(1), shard_of(size, static_cast<int>(slice), slices),
               gradient);
  });
  if (failure) std::rethrow_exception(failure);
  if (losses.defined()) add_losses(passes, ranges, squares, losses.data_ptr<T>());
}

void Sweeper::run(const Architecture& network, std::span<const Pass> passes, const Tensor& losses,
                  const std::function<void()>& meanwhile) {
  Timeline* timeline = passes.front().factors.defined() ? nullptr : Timeline::current();
  Laps laps{.clock = now};
  const auto sweep_all = [&] {
    with_number_type(passes.front().request.parameters, [&]<class T>(T) {
      this->sweep<T>(network, passes, losses, timeline != nullptr ? &laps : nullptr, meanwhile);
    });
  };
  if (timeline == nullptr) {
    sweep_all();
    return;
  }
  timed(Phase::forward, sweep_all);
  timeline->split_last(Phase::backward, laps.backward / (laps.forward + laps.backward));
}

}  // namespace pinn::detail
