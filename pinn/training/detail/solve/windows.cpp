#include <algorithm>

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros_like.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/chosen_network.hpp>
#include <pinn/nn/detail/embedding.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/solve/windows.hpp>

namespace pinn::detail {
namespace {

/// A window was easy if its own error is at most this.
constexpr double easy_error = 1e-6;

int time_axis_of(const Geometry& geometry) { return geometry.time_axis().value_or(0); }

/// Returns the mean over the whole span of `value`, which gives an array for a window's estimate.
template <class Function>
Eigen::ArrayXd mean_over(const std::vector<SolvedWindow>& windows, const Function& value) {
  Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(value(windows.front().outcome.estimate).size());
  double length = 0;
  for (const SolvedWindow& window : windows) {
    sum += window.length() * value(window.outcome.estimate);
    length += window.length();
  }
  return sum / length;
}

}  // namespace

Past SolvedWindow::past() const {
  const Tensor& direction = outcome.estimate.direction;
  return {network, direction.defined() ? direction : at::zeros_like(network.parameters())};
}

Counts SolvedWindow::counts_for_next() const {
  if (own_error_of(*this) > easy_error) return counts;
  return {2 * counts.interior / 3, 2 * counts.boundary / 3, 2 * counts.initial / 3};
}

double SolvedWindow::change(const Geometry& geometry) const {
  Points x = geometry.sample(Region::interior, {2048, Sequence::sobol});
  const auto at = [&](double time) {
    x.col(time_axis_of(geometry)).setConstant(time);
    return to_points(network.predict(x));
  };
  const Points first = at(start);
  const Eigen::ArrayXd moves =
      (at(end) - first).array().square().colwise().mean().sqrt().transpose();
  return (moves / outcome.estimate.solution.spreads).maxCoeff();
}

double own_error_of(const SolvedWindow& window) {
  return window.outcome.estimate.own_errors.maxCoeff();
}

Bounds during(const Geometry& geometry, double start, double end) {
  Bounds box = geometry.bounds();
  box.lower[time_axis_of(geometry)] = start;
  box.upper[time_axis_of(geometry)] = end;
  return box;
}

Window mirrored(const Window& other, const Geometry& geometry, double start, double end) {
  const FNN fnn = scaled_to(during(geometry, start, end), other.network.fnn());
  const Layer first = architecture_of(fnn).layers.front();
  const Tensor parameters = other.network.parameters();
  const int column = feature_count({.periodic = fnn.options().periodic}, time_axis_of(geometry));
  const Tensor rates = weights_of(first.blocks.front(), parameters).select(1, column);
  const double scaled_start = 2 * (start - other.start) / other.length() - 1;
  const double stretch = -(1 + scaled_start) / 2;
  biases_of(first, parameters).add_(rates, scaled_start + stretch);
  rates.mul_(stretch);
  return {start, end, {fnn, parameters, geometry.dim(), other.network.options()}};
}

Network network_of(const std::vector<SolvedWindow>& windows, const Geometry& geometry) {
  std::vector<int> widths;
  std::vector<Tensor> weights;
  std::vector<Partition::Cut> cuts;
  for (const SolvedWindow* before = nullptr; const SolvedWindow& window : windows) {
    widths.push_back(width_of(window.network.fnn()));
    weights.push_back(window.network.parameters());
    if (before != nullptr) {
      cuts.push_back(
          {time_axis_of(geometry), (window.start + before->end) / 2, before->end - window.start});
    }
    before = &window;
  }
  const Network& first = windows.front().network;
  return {in_parts(first.fnn(), widths, {geometry.bounds(), cuts}), at::cat(weights),
          geometry.dim(), first.options()};
}

std::vector<Window> windows_of(const Network& network, const Geometry& geometry) {
  const NeuralField& field = network.fnn().field();
  const std::vector<FNN> parts = field.blueprint(network.fnn());
  const int axis = time_axis_of(geometry);
  const Tensor parameters = network.parameters();
  std::vector<Window> windows;
  for (int number = 0; const Patch& patch : field.patches()) {
    const Bounds& box = field.subdomains()->subdomain(number++).support;
    const Tensor weights = parameters.narrow(0, patch.offset, patch.size);
    windows.push_back(
        {box.lower[axis],
         box.upper[axis],
         {scaled_to(box, parts[patch.kind]), weights, geometry.dim(), network.options()}});
  }
  return windows;
}

Estimate estimate_of(const std::vector<SolvedWindow>& windows) {
  using Eigen::ArrayXd;
  const auto root_mean_square = [&](const auto& value) -> ArrayXd {
    return mean_over(windows, [&](const Estimate& e) -> ArrayXd { return value(e).square(); })
        .sqrt();
  };
  const ArrayXd means = mean_over(windows, [](const Estimate& e) { return e.solution.means; });
  const ArrayXd spreads = root_mean_square([&](const Estimate& e) -> ArrayXd {
    return (e.solution.spreads.square() + (e.solution.means - means).square()).sqrt();
  });
  const ArrayXd errors = root_mean_square([](auto& e) { return e.errors * e.solution.spreads; });
  Estimate whole{.errors = errors / spreads,
                 .solution = {means, spreads},
                 .residuals = root_mean_square([](auto& e) { return e.residuals; }),
                 .relative = root_mean_square([](auto& e) { return e.relative; }),
                 .is_linearised = true,
                 .is_zero = true,
                 .worst_design = windows.back().outcome.estimate.worst_design};
  for (const SolvedWindow& window : windows) {
    const Estimate& own = window.outcome.estimate;
    whole.is_linearised = whole.is_linearised && own.is_linearised;
    whole.is_zero = whole.is_zero && own.is_zero;
    if (whole.undetermined.empty()) whole.undetermined = own.undetermined;
  }
  return whole;
}

}  // namespace pinn::detail
