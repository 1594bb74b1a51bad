#include <algorithm>
#include <utility>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include <pinn/derivatives/detail/autograd.hpp>
#include <pinn/derivatives/detail/differentiator.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {
namespace {

/// Caches each gradient, and computes it again only if `y` has been changed in place since.
class CachingDifferentiator final : public Differentiator {
 public:
  Tensor gradient(const Tensor& y, int column, const Tensor& x) override {
    const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.y.is_same(y) && entry.version == y._version() && entry.column == column &&
             entry.x.is_same(x);
    });
    if (known != entries_.end()) return known->gradient.clone();
    entries_.push_back({y, y._version(), column, x, autograd_gradient(y, column, x)});
    return entries_.back().gradient.clone();
  }

 private:
  struct Entry {
    Tensor y;
    std::int64_t version;
    int column;
    Tensor x;
    Tensor gradient;
  };

  std::vector<Entry> entries_;
};

}  // namespace

Tensor autograd_residuals(const FNN& fnn, const Equations& equations, const Tensor& parameters,
                          const Tensor& x, const Tensor& data) {
  const c10::AutoGradMode differentiable(true);
  CachingDifferentiator differentiator;
  const Scope scope(equations.context, parameters);
  return at::cat(equations(x, forward(fnn, parameters, x), data), 1);
}

AutogradEvaluator::AutogradEvaluator(FNN fnn, Equations equations, Blocks blocks)
    : fnn_(std::move(fnn)), equations_(std::move(equations)), blocks_(blocks) {}

std::shared_ptr<const CommandList> AutogradEvaluator::begin(const Request& request) {
  const c10::AutoGradMode differentiable(true);
  const Tensor parameters = request.parameters.detach().requires_grad_(request.gradient.defined());
  const Tensor weights = copy_to(
      parameters.device(),
      at::tensor(at::ArrayRef(request.weights.data(), request.weights.size()), at::kDouble));
  const std::int64_t count = request.points.size(0);
  const std::int64_t block = blocks_ == Blocks::whole ? count : block_size(parameters.device());
  const Tensor totals = at::zeros(weights.sizes(), weights.options());
  for (std::int64_t first = 0; first < count; first += block) {
    Tensor losses;
    timed(Phase::forward, [&] {
      const Tensor rows = request.points.slice(0, first, first + block);
      const Tensor x = equations_.coordinates_in(rows).clone().requires_grad_();
      const Tensor residuals =
          autograd_residuals(fnn_, equations_, parameters, x, equations_.data_in(rows).clone());
      losses = residuals.to(at::kDouble).square().sum(0).mul(weights);
      totals.add_(losses.detach());
      if (!request.residuals.defined()) return;
      request.residuals.slice(0, first, first + block).copy_(residuals.detach());
    });
    if (!request.gradient.defined()) continue;
    timed(Phase::backward, [&] {
      const Tensor gradient = backpropagate(losses.sum(), parameters);
      if (gradient.defined()) request.gradient.add_(gradient);
    });
  }
  request.losses.add_(totals);
  return nullptr;
}

}  // namespace pinn::detail
