#include <algorithm>
#include <cmath>
#include <span>

#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>

#include <pinn/detail/support/checksum.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/optim/detail/normal_equations.hpp>
#include <pinn/training/detail/solve/estimate.hpp>
#include <pinn/training/detail/solve/knob.hpp>

namespace pinn::detail {
namespace {

using Eigen::ArrayXd;

/// The share of a relative residual that counts as error where no correction explains it. Such a
/// residual changes sign quickly, and the equations damp it.
constexpr double unexplained_share = 0.1;
/// An output counts as constant if its spread is below this share of its size.
constexpr double constant_share = 1e-6;
constexpr int slices = 10;

/// A sign for each row, which depends on its point alone.
Tensor random_signs(const Tensor& points) {
  const Points rows = to_points(points);
  std::vector<double> signs(rows.rows());
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    const RandomKey key(checksum(std::span(rows.row(i).data(), rows.cols())));
    signs[i] = key.uniform() < 0.5 ? -1 : 1;
  }
  return at::tensor(signs, at::kDouble);
}

class Estimator {
 public:
  explicit Estimator(const Evidence& evidence)
      : evidence_(evidence),
        replica_(evidence.worker.replica()),
        parameters_(replica_.parameters.clone()),
        observed_(flags_of_observations(evidence.worker.loss())),
        physical_((1 - observed_) * (evidence.weights > 0).cast<double>()),
        solution_(evidence.frame.solution(parameters_)),
        preconditioner_(evidence.frame.preconditioner(evidence.scales.outputs.spreads,
                                                      evidence.scales.variables)) {}

  Estimate estimate() && {
    found_.residuals = evidence_.sample.residual_sizes(parameters_);
    found_.relative = found_.residuals / evidence_.scales.terms;
    found_.worst_slice = worst_slice();
    const ArrayXd natural = natural_sizes();
    const ArrayXd sizes = solution_.means.abs().max(natural);
    found_.is_zero = (solution_.means.abs() + solution_.spreads <= constant_share * natural).all();

    // These are absolute errors, as long as it is open what to measure them against.
    ArrayXd errors = norm_of(found_.relative) * natural;
    if (evidence_.linearised != nullptr && found_.relative.allFinite()) {
      errors = linearise(*evidence_.linearised, natural).value_or(errors);
    }
    const auto is_constant =
        solution_.spreads <= constant_share * sizes && solution_.spreads <= 100 * errors;
    found_.errors = errors / is_constant.select(sizes, solution_.spreads);
    found_.errors = found_.errors.isNaN().select(INFINITY, found_.errors);
    return std::move(found_);
  }

 private:
  [[nodiscard]] double norm_of(const ByEquation& relative) const {
    return (physical_ > 0).select(relative, 0).matrix().norm();
  }

  /// The size of each column of the solution for a change.
  [[nodiscard]] ArrayXd change_along(const Tensor& direction) const {
    return evidence_.frame.change_along(direction, parameters_);
  }

  /// How much the solution changes if the network's outputs change by their scales. That is its
  /// spread, unless it is constant or has been through a transform.
  [[nodiscard]] ArrayXd natural_sizes() const {
    const NetworkFrame& frame = evidence_.frame;
    if (frame.outputs() == 0) return solution_.spreads;
    const Tensor ripple = frame.ripple(parameters_.to(at::kCPU, at::kDouble), 0);
    return change_along(preconditioner_.times(ripple.to(parameters_.device())));
  }

  /// Returns the errors, unless the equations have no factorisation.
  std::optional<ArrayXd> linearise(Sample& sample, const ArrayXd& natural) {
    sample.set_weights(evidence_.weights);
    PreconditionedObjective scaled(sample, preconditioner_, {.parameters = parameters_});
    const Sparsity sparsity = replica_.territory->sparsity(replica_.variables().numel());
    const auto equations =
        sparsity.segments.empty()
            ? normal_equations_at(scaled, scaled.origin(), evidence_.memory_limit)
            : sparse_equations_at(scaled, scaled.origin(), sparsity, evidence_.memory_limit);
    double damping = parameters_.scalar_type() == at::kDouble ? knob("K_LAM", 1e-15) : 1e-11;
    while (!equations->damp(damping)) {
      if ((damping *= 10) > 1) return {};
    }
    const auto solve = [&](const Tensor& by_row) {
      Tensor step = equations->solve(by_row);
      scaled.agree(step);
      return step;
    };

    const Tensor residuals = sample.residuals(parameters_);
    const Tensor correction = solve(residuals);
    const ByEquation roots = evidence_.weights.sqrt() * evidence_.scales.terms;
    const double unexplained =
        norm_of(sample.root_mean_squares(residuals.add(equations->change_of_residuals(correction))) /
                roots);
    const ArrayXd explained = change_along(preconditioner_.times(correction));
    ArrayXd squares = explained.square() + (unexplained_share * unexplained * natural).square();
    if (observed_.any()) {
      // The misfits with other signs are noise that might as well have been measured.
      const Tensor signs = random_signs(sample.points()).mul_(sample.by_row(observed_));
      squares +=
          change_along(preconditioner_.times(solve(signs.to(residuals.device()).mul_(residuals))))
              .square();
    }

    // What is left of a random change, once all is taken out that the equations can see.
    Tensor unseen = evidence_.frame.random_direction(0).to(parameters_.device());
    for (int round = 0; round < 2; ++round) {
      unseen = unseen.add(solve(equations->change_of_residuals(unseen)));
    }
    measure_slack(unseen, natural);
    found_.is_linearised = true;
    if (knob("K_DEBUG", 0) > 0) {
      fmt::print("EST lam {:.0e} rel {:.2e} unexpl {:.2e} expl {:.2e} slack {:.2e} rows {}\n", damping,
                 norm_of(found_.relative), unexplained, (explained / natural).maxCoeff(),
                 found_.slack.maxCoeff(), sample.rows());
      std::fflush(stdout);
    }
    return squares.sqrt();
  }

  void measure_slack(const Tensor& unseen, const ArrayXd& natural) {
    const Tensor direction = preconditioner_.times(unseen);
    const ByEquation response =
        evidence_.sample.responses(parameters_, {direction.cpu()}).front() / evidence_.scales.terms;
    const double seen = (evidence_.weights > 0).select(response, 0).matrix().norm();
    const double noticeable = std::max(norm_of(found_.relative), 1e-7);
    const std::vector<double> variables =
        values_of(unseen.slice(0, replica_.weights().numel()).abs());
    found_.slack.resize(natural.size() + std::ssize(variables));
    found_.slack << change_along(direction) / natural,
        ArrayXd::Map(variables.data(), std::ssize(variables));
    if (knob("K_DEBUG", 0) > 0) fmt::print("EST amp {:.2e} moved {:.2e}\n", found_.slack.maxCoeff() / seen, found_.slack.maxCoeff());
    found_.slack *= noticeable / seen;
  }

  [[nodiscard]] WorstSlice worst_slice() const {
    Sample& sample = evidence_.sample;
    ByEquation of_the_pde = ByEquation::Zero(physical_.size());
    of_the_pde.head(evidence_.worker.loss().terms().front().findings().equations) = 1;
    sample.set_weights(of_the_pde / evidence_.scales.terms.square());
    const Tensor squares = sample.residuals(parameters_).cpu().square();
    const Tensor counted = sample.by_row(of_the_pde);
    const Tensor points = sample.points();
    const auto& [lower, upper] = replica_.problem.geometry().bounds();
    const Tensor sums = at::zeros({lower.size(), 2, slices}, at::kDouble);
    for (int axis = 0; axis < lower.size(); ++axis) {
      const double width = (upper[axis] - lower[axis]) / slices;
      const Tensor slice = points.select(1, axis).sub(lower[axis]).div(width).nan_to_num().floor();
      const Tensor numbers = slice.clamp(0, slices - 1).to(at::kLong);
      sums[axis][0].index_add_(0, numbers, squares);
      sums[axis][1].index_add_(0, numbers, counted);
    }
    replica_.member.hosts->allreduce(sums);
    WorstSlice worst;
    for (int axis = 0; axis < lower.size(); ++axis) {
      const Tensor sizes = sums[axis][0].div(sums[axis][1]).mul(sums[axis][1].sum()).sqrt();
      const auto [largest, place] = sizes.nan_to_num().max(0);
      if (largest.item<double>() <= worst.residual) continue;
      const double width = (upper[axis] - lower[axis]) / slices;
      const double begin = lower[axis] + width * place.item<double>();
      worst = {axis, begin, begin + width, largest.item<double>(),
               sizes.nanmedian().item<double>()};
    }
    return worst;
  }

  const Evidence& evidence_;
  const Replica& replica_;
  Tensor parameters_;
  /// These two are 1 for observations, and for the other terms that have a weight.
  ByEquation observed_;
  ByEquation physical_;
  Moments solution_;
  Preconditioner preconditioner_;
  Estimate found_;
};

}  // namespace

Estimate estimate_of(const Evidence& evidence) { return Estimator(evidence).estimate(); }

}  // namespace pinn::detail
