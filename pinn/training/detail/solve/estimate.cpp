#include <algorithm>
#include <cmath>
#include <numeric>

#include <ATen/ops/zeros.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/training/detail/solve/estimate.hpp>
#include <pinn/training/detail/solve/linearisation.hpp>
#include <pinn/training/detail/solve/saturation.hpp>
#include <pinn/training/detail/solve/worst_design.hpp>

namespace pinn::detail {
namespace {

using Eigen::ArrayXd;

/// The share of a relative residual that counts as error where no correction explains it. Such a
/// residual changes sign quickly, and the equations damp it, though less if they are
/// ill-conditioned.
constexpr double unexplained_share = 0.1;
/// A correction that is larger than the solution is beyond the reach of a linearisation.
constexpr double largest_error = 3;
constexpr int slices = 10;
/// Between these amplifications, a second damping tells whether the solution is unique.
constexpr double suspect_amplification = 30;
constexpr double boundless_amplification = 1e8;

class Estimator {
 public:
  explicit Estimator(const Evidence& evidence)
      : evidence_(evidence),
        replica_(evidence.worker.replica()),
        parameters_(replica_.parameters.clone()),
        observed_(flags_of_observations(evidence.worker.loss())),
        energies_(flags_of_energies(evidence.worker.loss())),
        physical_((1 - observed_) * (evidence.weights > 0).cast<double>()),
        solution_(evidence.frame.solution(parameters_)),
        preconditioner_(evidence.frame.preconditioner(evidence.scales.outputs.spreads,
                                                      evidence.scales.variables)),
        inherited_(ArrayXd::Zero(solution_.means.size())) {}

  Estimate estimate() && {
    found_.residuals = evidence_.sample.residual_sizes(parameters_);
    found_.relative = found_.residuals / evidence_.scales.terms;
    if (energies_.any()) {
      set_gap(evidence_.scales.gap);
    } else {
      found_.worst_slice = worst_slice();
    }
    const ArrayXd natural = natural_sizes();
    const ArrayXd felt = felt_sizes(natural);
    const ArrayXd sizes =
        (solution_.means.abs() <= constant_share * felt).select(felt, solution_.means.abs());
    found_.is_zero = (solution_.means.abs() + solution_.spreads <= constant_share * natural).all();

    // The errors stay absolute until the size to measure them against is chosen below.
    ArrayXd errors = norm_of(found_.relative) * natural;
    if (evidence_.linearised != nullptr && found_.relative.allFinite()) {
      errors = linearise(*evidence_.linearised, natural);
    }
    if (const auto unmet = unmet_by_a_constant(evidence_, found_.residuals)) {
      found_.relative = *unmet;
      errors.setConstant(INFINITY);
    }
    const ArrayXd& spreads = solution_.spreads;
    const auto is_constant = spreads <= constant_share * sizes && spreads <= 1000 * errors;
    found_.solution = {solution_.means, is_constant.select(sizes, spreads)};
    const auto relative = [&](const ArrayXd& absolute) -> ArrayXd {
      const ArrayXd ratios = absolute / found_.solution.spreads;
      return ratios.isNaN().select(INFINITY, ratios.min(largest_error));
    };
    const ArrayXd all = (errors.square() + inherited_.square()).sqrt();
    const WorstDesign worst =
        worst_design_of(replica_, found_.direction, found_.solution.spreads, relative(all));
    found_.worst_design = worst.design;
    found_.own_errors = relative(worst.excess * errors);
    found_.errors = relative(worst.excess * all);
    return std::move(found_);
  }

 private:
  [[nodiscard]] double norm_of(const ByEquation& relative) const {
    return (physical_ > 0).select(relative, 0).matrix().norm();
  }

  /// An energy has no residual at points. The root of its gap stands for one.
  void set_gap(double gap) {
    found_.relative = (energies_ > 0).select(std::sqrt(std::abs(gap)), found_.relative);
    found_.residuals =
        (energies_ > 0).select(found_.relative * evidence_.scales.terms[0], found_.residuals);
  }

  /// Returns the relative error that the `correction` leaves, if the equations pass on a `share` of
  /// a residual that changes sign quickly. A constraint's misfit goes into the solution in full.
  [[nodiscard]] double unexplained(const Sample& sample, const Linearisation& equations,
                                   const Tensor& correction, double share) const {
    if (energies_.any()) {
      return std::hypot(share * found_.relative[0], norm_of(found_.relative * (1 - energies_)));
    }
    const Tensor remainder = equations.residuals().add(equations.change_of_residuals(correction));
    return share * norm_of(sample.root_mean_squares(remainder) /
                           (evidence_.weights.sqrt() * evidence_.scales.terms));
  }

  /// Returns the root mean square change of each column of the solution along `direction`.
  [[nodiscard]] ArrayXd change_along(const Tensor& direction) const {
    return evidence_.frame.change_along(direction, parameters_);
  }

  /// Returns how much the solution changes if the network's outputs change by their scales. That is
  /// the solution's spread, unless it is constant or has been through a transform.
  [[nodiscard]] ArrayXd natural_sizes() const {
    const NetworkFrame& frame = evidence_.frame;
    if (frame.outputs() == 0) return solution_.spreads;
    const Tensor ripple = frame.ripple(parameters_.to(at::kCPU, at::kDouble), 0);
    return change_along(preconditioner_.times(ripple.to(parameters_.device())));
  }

  /// A constant output, such as a cross flow that should be zero, has a natural size that is kept
  /// small. It is measured against the spread that the equations could give it.
  [[nodiscard]] ArrayXd felt_sizes(const ArrayXd& natural) const {
    const ArrayXd most = natural / least_spread;
    return (solution_.spreads <= constant_share * most).select(most, natural);
  }

  /// The hidden layers hardly act on a solution that is nearly constant, and the damping would
  /// then hide them. This preconditioner makes the last layer as weak as they are.
  [[nodiscard]] Preconditioner levelled(const ArrayXd& natural) const {
    const NetworkFrame& frame = evidence_.frame;
    const Tensor hidden = frame.silenced(frame.random_direction(0)).to(parameters_.device());
    const ArrayXd effects = change_along(preconditioner_.times(hidden)) / natural;
    const double share = std::clamp(effects.isFinite().select(effects, 0).maxCoeff(), 1e-30, 1.0);
    return frame.preconditioner(share * evidence_.scales.outputs.spreads,
                                share * evidence_.scales.variables);
  }

  /// Returns the absolute errors from the linearised equations. If no damping lets those be
  /// factored, they say nothing about any output.
  ArrayXd linearise(Sample& sample, const ArrayXd& natural) {
    Linearisation equations(replica_, parameters_, sample, evidence_.weights, levelled(natural));
    const double damping = equations.damp(least_damping);
    found_.is_linearised = true;
    if (std::isinf(damping)) {
      found_.undetermined.resize(natural.size());
      std::iota(found_.undetermined.begin(), found_.undetermined.end(), 0);
      return ArrayXd::Constant(natural.size(), INFINITY);
    }

    const Tensor& residuals = equations.residuals();
    const auto [correction, gain] = equations.correction();
    set_gap(gain);
    const ArrayXd felt = felt_sizes(natural);
    const ArrayXd found = amplification(equations, felt);
    const double most = found.maxCoeff();
    const double share = std::clamp(unexplained_share * std::sqrt(most), unexplained_share, 1.0);
    const ArrayXd explained = change_along(correction);
    ArrayXd squares =
        explained.square() + (unexplained(sample, equations, correction, share) * natural).square();
    if (observed_.any() && !energies_.any()) {
      // The misfits with other signs are noise that might as well have been measured.
      const Tensor noise = sample.signs_of_readings(0).to(residuals.device()).mul_(residuals);
      squares += change_along(equations.correction_for(noise)).square();
    }
    const double stretch =
        (squares.sqrt() / felt).matrix().norm() / (explained / felt).matrix().norm();
    found_.direction = correction.cpu().mul(std::isfinite(stretch) ? stretch : 0);
    inherit(sample, equations);

    // A problem with one solution amplifies a residual by a factor that the damping does not
    // change, however large it is. One with many amplifies it the more, the less it is damped.
    bool is_singular = most > boundless_amplification;
    if (!is_singular && most > suspect_amplification &&
        std::isfinite(equations.damp(1e4 * damping))) {
      is_singular = most > 2 * amplification(equations, felt).maxCoeff();
    }
    for (int i = 0; is_singular && i < found.size(); ++i) {
      if (found[i] >= 0.1 * most) found_.undetermined.push_back(i);
    }
    if (wants_error_bars(evidence_.worker)) {
      found_.error_bars = error_bars_of(evidence_, sample, equations);
    }
    return squares.sqrt();
  }

  /// The linearised equations carry the errors of the conditions' targets into the solution, where
  /// they may fade or grow.
  void inherit(const Sample& sample, Linearisation& equations) {
    const auto has_errors = [](const Term& term) { return term.points().has_errors(); };
    if (std::ranges::none_of(evidence_.worker.loss().terms(), has_errors)) return;
    const Tensor carried =
        equations.correction_for(sample.errors_of_targets().neg().to(parameters_.device()));
    inherited_ = change_along(carried);
    found_.direction.add_(carried.cpu());
  }

  /// Inverse iteration finds the change of the solution and the variables that the residuals show
  /// least. The result is the size of each part of it, divided by that of the residuals' change.
  [[nodiscard]] ArrayXd amplification(Linearisation& equations, const ArrayXd& natural) const {
    const ArrayXd& scales = evidence_.scales.variables;
    const auto variables_in = [&](const Tensor& vector) {
      return Eigen::Map<ArrayXd>(vector.data_ptr<double>() + vector.numel() - scales.size(),
                                 scales.size());
    };
    const ArrayXd reciprocals = (natural > 0).select(1 / natural, 0);
    Tensor direction =
        preconditioner_.times(evidence_.frame.random_direction(0).to(parameters_.device())).cpu();
    ArrayXd sizes(natural.size() + scales.size());
    for (int round = 0; round < 3; ++round) {
      const Tensor gradient =
          evidence_.frame.gradient_of_change(direction, parameters_, reciprocals.square());
      if (replica_.shard == 0) variables_in(gradient) += variables_in(direction) / scales.square();
      direction = equations.cheapest_along(gradient).cpu().contiguous();
      sizes << change_along(direction) * reciprocals, variables_in(direction).abs() / scales;
      if (!(sizes.maxCoeff() > 0)) return ArrayXd::Zero(sizes.size());
      direction = direction.div(sizes.maxCoeff());
    }
    // The response is measured at other points, to show what the direction does between those of
    // the linearisation.
    const ByEquation& terms = evidence_.scales.terms;
    const ByEquation response = evidence_.sample.responses(parameters_, {direction}).front() /
                                (energies_ > 0).select(terms[0], terms);
    return sizes / sizes.maxCoeff() / (evidence_.weights > 0).select(response, 0).matrix().norm();
  }

  [[nodiscard]] WorstSlice worst_slice() const {
    Sample& sample = evidence_.sample;
    ByEquation of_the_pde = ByEquation::Zero(physical_.size());
    const Term& pde = evidence_.worker.loss().pde();
    of_the_pde.segment(pde.first_equation(), pde.equations()) = 1;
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
    replica_.device_context.hosts->allreduce(sums);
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
  /// Masks of 0 and 1: `observed_` marks observations, `energies_` energies, and `physical_` all
  /// terms but observations that have a weight.
  ByEquation observed_;
  ByEquation energies_;
  ByEquation physical_;
  Moments solution_;
  Preconditioner preconditioner_;
  /// The absolute errors that come from errors in the conditions' targets.
  ArrayXd inherited_;
  Estimate found_;
};

}  // namespace

Estimate estimate_of(const Evidence& evidence) { return Estimator(evidence).estimate(); }

}  // namespace pinn::detail
