#include <algorithm>
#include <cmath>
#include <utility>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include <pinn/derivatives/detail/autograd.hpp>
#include <pinn/derivatives/detail/differentiator.hpp>
#include <pinn/derivatives/detail/grouped.hpp>
#include <pinn/derivatives/detail/linearizer.hpp>
#include <pinn/derivatives/detail/patches/patches.hpp>
#include <pinn/derivatives/detail/taylor.hpp>

namespace pinn::detail {
namespace {

/// Sums the residuals (points, equations) over each group, and scales them by the square roots of
/// the weights. The result has shape (equations, rows).
Tensor weighted_sums(const Tensor& residuals, std::int64_t group, std::span<const double> weights) {
  const Tensor roots = at::tensor(at::ArrayRef(weights.data(), weights.size()), at::kDouble).sqrt();
  return residuals.unflatten(0, {-1, group}).sum(1).mul(roots).t();
}

}  // namespace

Linearizer::Linearizer(FNN fnn, Equations equations, Form form)
    : fnn_(std::move(fnn)), equations_(std::move(equations)), form_(form) {
  if (form.on_taylor && fnn_.decomposition() != nullptr) {
    evaluator_ = std::make_unique<PatchEvaluator>(fnn_, equations_, form.threads);
  } else if (form.on_taylor) {
    evaluator_ = std::make_unique<TaylorEvaluator>(fnn_, equations_, form.threads);
  } else {
    evaluator_ = std::make_unique<AutogradEvaluator>(
        fnn_, equations_, form.pointwise ? Blocks::small : Blocks::whole);
  }
}

Tensor Linearizer::residuals(const Tensor& parameters, const Tensor& rows,
                             std::span<const double> weights) {
  const Tensor points = ungrouped(rows, form_.group);
  const Tensor residuals = at::zeros({points.size(0), equations_.count}, points.options());
  evaluator_->evaluate({.parameters = parameters,
                        .points = points,
                        .weights = weights,
                        .losses = at::zeros({equations_.count}, points.options()),
                        .residuals = residuals,
                        .is_unchanged = is_recorded_});
  is_recorded_ = true;
  return weighted_sums(residuals, form_.group, weights).flatten();
}

Jacobian Linearizer::jacobian(const Tensor& parameters, const Tensor& rows,
                              std::span<const double> weights) {
  if (!form_.on_taylor) return by_autograd(parameters, rows, weights);
  Jacobian jacobian = dynamic_cast<TaylorEvaluator&>(*evaluator_)
                          .jacobian({.parameters = parameters,
                                     .points = ungrouped(rows, form_.group),
                                     .weights = weights,
                                     .is_unchanged = is_recorded_});
  for (Rows& of_equation : jacobian) of_equation = of_equation.summed(form_.group);
  return jacobian;
}

SparseJacobian Linearizer::sparse_jacobian(const Tensor& parameters, const Tensor& rows,
                                           std::span<const double> weights) {
  SparseJacobian jacobian = dynamic_cast<PatchEvaluator&>(*evaluator_)
                                .jacobian({parameters, ungrouped(rows, form_.group), weights});
  for (SparseRows& of_equation : jacobian) of_equation = of_equation.summed(form_.group);
  return jacobian;
}

Tensor Linearizer::derivatives_along(const std::vector<Tensor>& directions,
                                     const Tensor& parameters, const Tensor& rows,
                                     std::span<const double> weights) {
  if (!form_.on_taylor) {
    const c10::AutoGradMode differentiable(true);
    const Tensor leaf = parameters.detach().requires_grad_();
    return detail::derivatives_along(directions, on_autograd(leaf, rows, weights).flatten(), leaf);
  }
  const auto products = [&](const auto& whole) {
    std::vector<Tensor> parts;
    for (const Tensor& direction : directions) {
      for (const auto& some : whole) parts.push_back(some.times(direction));
    }
    return at::cat(parts).view({std::ssize(directions), -1});
  };
  if (fnn_.decomposition() != nullptr) return products(sparse_jacobian(parameters, rows, weights));
  Jacobian dense = jacobian(parameters, rows, weights);
  for (Rows& some : dense) some = some.to(at::kDouble).contiguous();
  return products(dense);
}

Tensor Linearizer::squared_gradients(const Tensor& parameters, const Tensor& rows,
                                     std::span<const double> weights) {
  std::vector<Tensor> parts;
  const auto add = [&](const auto& whole) {
    for (const auto& some : whole) parts.push_back(some.squares());
  };
  if (form_.on_taylor && fnn_.decomposition() != nullptr) {
    add(sparse_jacobian(parameters, rows, weights));
  } else {
    add(jacobian(parameters, rows, weights));
  }
  return at::cat(parts).view({equations_.count, -1});
}

Tensor Linearizer::on_autograd(const Tensor& parameters, const Tensor& rows,
                               std::span<const double> weights) const {
  const Tensor points = ungrouped(rows, form_.group);
  const Tensor x = equations_.coordinates_in(points).clone().requires_grad_();
  return weighted_sums(
      autograd_residuals(fnn_, equations_, parameters, x, equations_.data_in(points).clone()),
      form_.group, weights);
}

Jacobian Linearizer::by_autograd(const Tensor& parameters, const Tensor& rows,
                                 std::span<const double> weights) const {
  const c10::AutoGradMode differentiable(true);
  const Tensor leaf = parameters.detach().requires_grad_();
  const Tensor matrix = at::zeros({equations_.count, rows.size(0), leaf.numel()}, rows.options());
  // A backward pass costs as much as its whole block, and a forward pass a few backward ones.
  const std::int64_t block =
      form_.pointwise ? std::max<std::int64_t>(16 / form_.group, 1) : rows.size(0);
  for (std::int64_t first = 0; first < rows.size(0); first += block) {
    const Tensor residuals = on_autograd(leaf, rows.slice(0, first, first + block), weights);
    for (std::int64_t i = 0; i < residuals.numel(); ++i) {
      const auto [equation, row] = std::div(i, residuals.size(1));
      const Tensor gradient = backpropagate(residuals[equation][row], leaf);
      if (gradient.defined()) matrix[equation][first + row].copy_(gradient);
    }
  }
  return {Rows{{{.left = matrix.flatten(0, 1)}}}};
}

}  // namespace pinn::detail
