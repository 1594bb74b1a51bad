#include <pinn/derivatives/detail/examine.hpp>

#include <utility>

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/isfinite.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include <pinn/derivatives/detail/autograd.hpp>
#include <pinn/derivatives/detail/differentiator.hpp>
#include <pinn/derivatives/detail/taylor.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {
namespace {

FNN stand_in_for(const FNN& fnn) {
  return {{fnn.layers().front(), 6, fnn.layers().back()}, "tanh", {.transforms = fnn.transforms()}};
}

/// Numbers between -1 and 1 with no pattern that matters here.
Tensor scatter_like(const Tensor& tensor) {
  return at::arange(1, tensor.numel() + 1, tensor.options()).sin().view(tensor.sizes());
}

/// Moves each number a few roundings towards zero, which keeps the ends of a domain inside it.
Tensor perturb(const Tensor& tensor) {
  const double step = 4 * epsilon_of(tensor.scalar_type());
  return tensor.mul(scatter_like(tensor).abs().mul(-step).add(1));
}

/// Whether `found` is within rounding of `expected`, column by column, wherever that is finite.
/// The noise is a high quantile, not the maximum, as a perturbed point may cross a jump.
bool agrees(const Tensor& found, const Tensor& expected, const Tensor& perturbed) {
  const auto finite = [](const Tensor& values) { return values.abs().nan_to_num(0, 0, 0); };
  const Tensor noise = std::get<0>(
      finite(perturbed.sub(expected)).kthvalue(expected.size(0) - expected.size(0) / 20, 0));
  const Tensor rounding = finite(expected).amax(0).mul(epsilon_of(expected.scalar_type()));
  const Tensor close = found.sub(expected).abs().le(noise.add(rounding).mul(100));
  return close.logical_or(at::isfinite(expected).logical_not()).all().item<bool>();
}

}  // namespace

Examination::Examination(const FNN& fnn, Equations equations, Tensor points)
    : fnn_(stand_in_for(fnn)),
      equations_(std::move(equations)),
      points_(std::move(points)),
      parameters_(scatter_like(initial_parameters(fnn_, 0, points_.scalar_type()))) {
  const Tensor x = points_.clone().requires_grad_();
  equations_.count = static_cast<int>(autograd_residuals(fnn_, equations_, parameters_, x).size(1));
  reference_ = run_autograd(parameters_, points_);
  perturbed_ = run_autograd(perturb(parameters_), perturb(points_));
}

Examination::Outcome Examination::run(Evaluator& evaluator, const Tensor& parameters,
                                      const Tensor& x) const {
  const Outcome outcome{.residuals = at::zeros({x.size(0), count()}, x.options()),
                        .gradient = at::zeros(parameters.sizes(), x.options())};
  const std::vector<double> weights(count(), 1);
  evaluator.evaluate({parameters, x, weights, outcome.gradient, outcome.residuals});
  return outcome;
}

Examination::Outcome Examination::run_autograd(const Tensor& parameters, const Tensor& x) const {
  AutogradEvaluator evaluator(fnn_, equations_, Blocks::whole);
  return run(evaluator, parameters, x);
}

/// Whether residuals at even points have a slope in odd points. This sees the faintest coupling.
bool Examination::points_interact() const {
  const c10::AutoGradMode differentiable(true);
  const Tensor x = points_.clone().requires_grad_();
  const Tensor even = autograd_residuals(fnn_, equations_, parameters_, x).slice(0, 0, {}, 2);
  Tensor slopes;
  // An operator with no derivative by x is no reason to refuse: training needs none.
  static_cast<void>(attempt([&] { slopes = backpropagate(even.square().sum(), x); }));
  return slopes.defined() && slopes.slice(0, 1, {}, 2).nan_to_num(0).any().item<bool>();
}

bool Examination::is_pointwise() const {
  if (points_interact()) return false;
  std::vector<Tensor> pieces;
  const std::exception_ptr failure = attempt([&] {
    // A rank may get a single point.
    for (const Tensor& piece : points_.tensor_split({1, 1 + points_.size(0) / 3})) {
      pieces.push_back(run_autograd(parameters_, piece).residuals);
    }
  });
  return !failure && agrees(at::cat(pieces), reference_.residuals, perturbed_.residuals);
}

std::optional<std::string> Examination::taylor_obstacle() const {
  TaylorEvaluator evaluator(fnn_, equations_, 1);
  Outcome taylor;
  try {
    taylor = run(evaluator, parameters_, points_);
  } catch (const Uncovered& reason) {
    return reason.what();
  } catch (const std::exception&) {
    return "fails without an autograd graph (" + message_of(std::current_exception()) + ")";
  }
  if (agrees(taylor.residuals, reference_.residuals, perturbed_.residuals) &&
      agrees(taylor.gradient, reference_.gradient, perturbed_.gradient)) {
    return {};
  }
  return "does something that cannot be recorded, such as reading a tensor's memory";
}

}  // namespace pinn::detail
