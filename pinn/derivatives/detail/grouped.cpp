#include <algorithm>

#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <pinn/derivatives/detail/grouped.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {
namespace {

/// Returns equations whose data have an extra last column for each equation, which is added to that
/// equation's residual.
Equations shifted(const Equations& plain) {
  Equations equations = plain;
  equations.residual = [plain](const Tensor& x, const Tensor& u, const Tensor& data) {
    const std::int64_t own = data.size(1) - plain.count;
    std::vector<Tensor> results = plain(x, u, data.slice(1, 0, own));
    for (int i = 0; i < plain.count; ++i) results[i] = results[i].add(data.narrow(1, own + i, 1));
    return results;
  };
  return equations;
}

}  // namespace

GroupedEvaluator::GroupedEvaluator(const Equations& equations, std::int64_t group,
                                   const EvaluatorMaker& make)
    : group_(group), summands_(make(equations)), gradients_(make(shifted(equations))) {}

void GroupedEvaluator::allocate(const Request& request, const Tensor& points) {
  const std::int64_t count = std::ssize(request.weights);
  if (residuals_.defined() && residuals_.size(0) == points.size(0) &&
      std::ranges::equal(request.weights, host_weights_)) {
    return;
  }
  residuals_ = at::zeros({points.size(0), count}, points.options());
  shifted_ = at::zeros({points.size(0), points.size(1) + count}, points.options());
  unwanted_losses_ = at::zeros({count}, points.options());
  host_weights_.assign(request.weights.begin(), request.weights.end());
  weights_ = copy_to(points.device(), at::tensor(host_weights_, points.options().device(at::kCPU)));
}

Command GroupedEvaluator::summing(const Request& request, const Tensor& points) const {
  const Tensor parts = residuals_.view({-1, group_, residuals_.size(1)});
  const Tensor rows = shifted_.slice(1, 0, points.size(1));
  const Tensor shifts = shifted_.slice(1, points.size(1)).view(parts.sizes());
  return {Phase::forward, [=, weights = weights_, losses = request.losses] {
            const Tensor sums = parts.sum(1, /*keepdim=*/true);
            losses.addcmul_(sums.squeeze(1).square().sum(0), weights);
            rows.copy_(points);
            shifts.copy_(sums.sub(parts));
          }};
}

std::shared_ptr<const CommandList> GroupedEvaluator::begin(const Request& request) {
  if (request.points.size(0) == 0) return nullptr;
  const Tensor points = ungrouped(request.points, group_);
  const Tensor on_host =
      ungrouped(request.on_host.defined() ? request.on_host : request.points.cpu(), group_)
          .slice(0, 0, 2);
  allocate(request, points);
  const auto first = summands_->begin(
      {request.parameters, points, request.weights, unwanted_losses_, {}, residuals_, on_host});
  if (!first) run({summing(request, points)});

  std::shared_ptr<const CommandList> second;
  if (request.gradient.defined()) {
    const Tensor padded = at::zeros({on_host.size(0), shifted_.size(1)}, on_host.options());
    padded.slice(1, 0, on_host.size(1)).copy_(on_host);
    second = gradients_->begin({request.parameters,
                                shifted_,
                                request.weights,
                                unwanted_losses_,
                                request.gradient,
                                {},
                                padded});
  }
  if (!first) return second;
  if (first == first_ && second == second_ && request.losses.data_ptr() == losses_) {
    return commands_;
  }

  CommandList whole = *first;
  whole.push_back(summing(request, points));
  if (second) whole.insert(whole.end(), second->begin(), second->end());
  first_ = first;
  second_ = second;
  losses_ = request.losses.data_ptr();
  return commands_ = std::make_shared<CommandList>(std::move(whole));
}

}  // namespace pinn::detail
