#include <algorithm>

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <pinn/derivatives/detail/factors.hpp>
#include <pinn/derivatives/detail/patches/patches.hpp>
#include <pinn/detail/parallel.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {

PatchEvaluator::PatchEvaluator(const FNN& fnn, Equations equations, int threads,
                               const Kernel& kernel)
    : FusedEvaluator(fnn, std::move(equations)),
      kernel_(kernel),
      workspaces_(threads, at::empty({0}, at::kByte)),
      unwanted_(threads) {}

std::int64_t PatchEvaluator::jet_count() const {
  return std::int64_t{planning().fnn().layers().back()} * channels_.count();
}

/// Lays out a route, and grows the threads' workspaces to fit it.
PatchEvaluator::Route PatchEvaluator::route_of(Architecture network, Plan plan,
                                               std::int64_t columns, const Tensor& like) {
  const int bytes = kernel_.vector_bytes;
  Layout layout = lay_out(network, plan, static_cast<int>(columns),
                          {.lanes = bytes / static_cast<int>(like.itemsize()), .bytes = bytes});
  for (Tensor& workspace : workspaces_) {
    if (workspace.numel() < layout.size * bytes) {
      workspace = at::zeros({layout.size * bytes}, at::kByte);
    }
  }
  // Each buffer has a spare cache line, so that the threads share none.
  for (auto& squares : unwanted_) {
    squares.resize(std::max<std::size_t>(squares.size(), plan.terms + 8));
  }
  return {std::move(network), std::move(plan), std::move(layout)};
}

void PatchEvaluator::plan_visits(const Tensor& x) {
  const NeuralField& field = planning().fnn().field();
  visited_ = Tensor();
  visits_.clear();
  for (auto& [number, numbers] : field.visits(x)) {
    const Patch& patch = field.patches()[number];
    if (!routes_.contains(patch.form)) {
      routes_[patch.form] =
          route_of(field.architecture(patch), plans_.of(planning().fnn(), patch, channels_),
                   x.size(1) + jet_count() + std::ssize(patch.frame), x);
    }
    const Tensor rows = x.new_zeros({std::ssize(numbers), x.size(1) + jet_count()});
    rows.slice(1, 0, x.size(1)).copy_(x.index_select(0, at::tensor(numbers, at::kLong)));
    visits_.push_back({&patch, &routes_[patch.form], std::move(numbers), rows,
                       x.new_empty({rows.size(0), jet_count()})});
  }
  of_own_ = std::ranges::stable_partition(
      visits_, [&](const Visit& visit) { return field.is_copy(*visit.patch); });
  of_copies_ = std::span(visits_).first(visits_.size() - of_own_.size());
  visited_ = x.clone(at::MemoryFormat::Contiguous);
}

void PatchEvaluator::refresh(const Request& request) {
  const Tensor& points = request.points;
  if (planning().refresh(request)) {
    if (planning().plan().channels != channels_) {
      channels_ = planning().plan().channels;
      visited_ = Tensor();
      routes_.clear();
    }
    of_sums_ = route_of(stand_in(planning().fnn().field().weight_count()),
                        plan_for_sums(planning().plan(), static_cast<int>(points.size(1))),
                        points.size(1) + jet_count(), points);
  }
  const Tensor x = points.slice(1, 0, planning().fnn().layers().front());
  if (!visited_.defined() || !visited_.equal(x)) timed(Phase::sampling, [&] { plan_visits(x); });
  if (sums_.defined() && sums_.sizes().equals({x.size(0), points.size(1) + jet_count()})) return;
  sums_ = x.new_empty({x.size(0), points.size(1) + jet_count()});
  results_ = x.new_empty({x.size(0), of_sums_.plan.terms});
}

template <class Work>
void PatchEvaluator::each(std::span<Visit> visits, const Work& work) const {
  in_parallel(std::ssize(visits), static_cast<int>(workspaces_.size()),
              [&](std::int64_t i, int thread) { work(visits[i], thread); });
}

template <class T>
Job<T> PatchEvaluator::job_for(const Route& route, const T* parameters, const Tensor& rows,
                               int thread) {
  return {.network = route.network,
          .plan = route.plan,
          .layout = route.layout,
          .parameters = parameters,
          .points = rows.const_data_ptr<T>(),
          .count = rows.size(0),
          .dim = static_cast<int>(rows.size(1)),
          .workspace = workspaces_[thread].data_ptr(),
          .squares = unwanted_[thread].data()};
}

template <class T>
Job<T> PatchEvaluator::job_for(const Visit& visit, const Request& request, int thread) {
  Job<T> job = job_for(*visit.route, request.parameters.const_data_ptr<T>() + visit.patch->offset,
                       visit.rows, thread);
  job.constants = visit.patch->frame.data();
  job.constant_count = static_cast<int>(visit.patch->frame.size());
  return job;
}

template <class T>
void PatchEvaluator::sum_jets(const Request& request) {
  const auto forward = [&](const Visit& visit, int thread) {
    Job<T> job = job_for<T>(visit, request, thread);
    job.residuals = visit.jets.data_ptr<T>();
    kernel_.run(job);
  };
  timed(Phase::forward, [&] { each(of_own_, forward); });
  request.handover.before_copies();
  timed(Phase::forward, [&] {
    each(of_copies_, forward);
    const std::int64_t columns = request.points.size(1);
    const std::int64_t count = jet_count();
    sums_.zero_().slice(1, 0, columns).copy_(request.points);
    T* const sums = sums_.data_ptr<T>() + columns;
    for (const Visit& visit : visits_) {
      const T* jets = visit.jets.const_data_ptr<T>();
      for (const std::int64_t number : visit.numbers) {
        for (std::int64_t i = 0; i < count; ++i) sums[number * (columns + count) + i] += *jets++;
      }
    }
  });
}

template <class T>
void PatchEvaluator::take_residuals(const Route& route, const Request& request) {
  const std::vector<Tensor> parts = sums_.split(1024);
  in_parallel(
      std::ssize(parts), static_cast<int>(workspaces_.size()), [&](std::int64_t i, int thread) {
        Job<T> job = job_for(route, request.parameters.const_data_ptr<T>(), parts[i], thread);
        job.residuals = results_.data_ptr<T>() + i * parts[0].size(0) * results_.size(1);
        kernel_.run(job);
      });
}

/// Copies the jets' adjoints from the last columns of `results_` to the last columns of the visit's
/// rows.
template <class T>
void PatchEvaluator::seed(const Visit& visit) const {
  const std::int64_t count = jet_count();
  const std::int64_t width = results_.size(1);
  const std::int64_t own_width = visit.rows.size(1);
  const T* const from = results_.const_data_ptr<T>() + width - count;
  T* to = visit.rows.data_ptr<T>() + own_width - count;
  for (const std::int64_t number : visit.numbers) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = from[number * width + i];
    to += own_width;
  }
}

template <class T>
void PatchEvaluator::add_gradient(std::span<Visit> visits, const Request& request) {
  timed(Phase::backward, [&] {
    each(visits, [&](const Visit& visit, int thread) {
      seed<T>(visit);
      Job<T> job = job_for<T>(visit, request, thread);
      job.gradient = request.gradient.data_ptr<T>() + visit.patch->offset;
      kernel_.run(job);
    });
  });
}

std::shared_ptr<const CommandList> PatchEvaluator::begin(const Request& request) {
  if (request.points.size(0) == 0) return nullptr;
  refresh(request);
  const Plan& plan = planning().plan();
  with_number_type(request.parameters, [&]<class T>(T) {
    sum_jets<T>(request);
    timed(Phase::forward, [&] {
      take_residuals<T>(of_sums_, request);
      const Tensor residuals = results_.slice(1, 0, plan.terms);
      if (request.residuals.defined()) request.residuals.copy_(residuals);
      if (!request.losses.defined()) return;
      const Tensor weights =
          at::tensor(at::ArrayRef(request.weights.data(), plan.terms), at::kDouble);
      request.losses.add_(residuals.to(at::kDouble).square().sum(0).mul_(weights));
    });
    if (!request.gradient.defined()) return;
    request.gradient.slice(0, of_sums_.network.parameters)
        .add_(results_.narrow(1, plan.terms, plan.variables).sum(0));
    add_gradient<T>(of_copies_, request);
    request.handover.after_copies();
    add_gradient<T>(of_own_, request);
  });
  return nullptr;
}

template <class T>
Piece PatchEvaluator::piece_for(const Visit& visit, const Request& request, int thread) {
  const auto& [network, plan, _] = *visit.route;
  const Patch& patch = *visit.patch;
  seed<T>(visit);
  const Tensor factors = visit.rows.new_empty({visit.rows.size(0), factor_count(network, plan)});
  Job<T> job = job_for<T>(visit, request, thread);
  job.factors = factors.data_ptr<T>();
  job.factor_count = factors.size(1);
  kernel_.run(job);
  return piece_of(patch, rows_in(factors, network, plan, request.parameters.slice(0, patch.offset)),
                  visit.numbers, request.points.size(0));
}

Jacobian PatchEvaluator::jacobian(const Request& request) {
  refresh(request);
  const Tensor& points = request.points;
  Jacobian jacobian;
  with_number_type(points, [&]<class T>(T) {
    sum_jets<T>(request);
    for (const Plan& plan : planning().plans_of_jacobian()) {
      take_residuals<T>(
          route_of(of_sums_.network, plan_for_sums(plan, static_cast<int>(points.size(1))),
                   sums_.size(1), points),
          request);
      std::vector<Piece> pieces(visits_.size());
      each(visits_, [&](const Visit& visit, int thread) {
        pieces[&visit - visits_.data()] = piece_for<T>(visit, request, thread);
      });
      if (plan.variables > 0) {
        const Tensor values = at::empty({points.size(0), plan.variables}, at::kDouble);
        pieces.push_back({of_sums_.network.parameters,
                          values.copy_(results_.narrow(1, plan.terms, plan.variables))});
      }
      jacobian.push_back({points.size(0), std::move(pieces)});
    }
  });
  return jacobian;
}

}  // namespace pinn::detail
