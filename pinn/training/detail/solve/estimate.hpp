// The error of a solution, from the equations alone.
#pragma once

#include <optional>
#include <vector>

#include <pinn/training/detail/solve/error_bars.hpp>
#include <pinn/training/detail/solve/scales.hpp>

namespace pinn::detail {

/// An output counts as constant if its spread is below this share of its size.
inline constexpr double constant_share = 1e-6;
/// Past this relative residual, a term of the physics is not met.
inline constexpr double unmet_residual = 0.03;

/// The slice of the domain, across one axis, in which the PDE's residual is largest.
struct WorstSlice {
  int axis = 0;
  double lower = 0;
  double upper = 0;
  /// The root mean square of the relative residual in this slice, and in the median slice across
  /// the same axis.
  double residual = 0;
  double usual = 0;
};

struct Estimate {
  /// The relative error of each column of the solution, as `Report::Output` defines it.
  Eigen::ArrayXd errors;
  /// The part of `errors` that does not come from errors in the conditions' targets.
  Eigen::ArrayXd own_errors;
  /// Each column's mean, and the size that its error is relative to.
  Moments solution;
  /// A change of the parameters that is like the error in its shape and its size, on the host. It
  /// is undefined unless the linearised equations were solved.
  Tensor direction;
  /// The residuals' root mean squares on new points, in the user's units and relative to the terms'
  /// sizes.
  ByEquation residuals;
  ByEquation relative;
  /// Whether the equations were linearised. If not, `errors` follow from `relative` alone.
  bool is_linearised = false;
  /// The unknowns that can change without any residual showing it. The indices count the columns of
  /// the solution, and then the variables.
  std::vector<int> undetermined;
  bool is_zero = false;
  WorstSlice worst_slice;
  Design worst_design;
  std::optional<ErrorBars> error_bars;
};

/// What an estimate is made from.
struct Evidence {
  Worker& worker;
  const NetworkFrame& frame;
  const ScaleFinder& finder;
  const Scales& scales;
  /// The factor of each squared residual in the least-squares problem.
  ByEquation weights;
  /// The points for the residuals, and other points for the linearised equations. `linearised` is
  /// null if those equations are too large.
  Sample& sample;
  Sample* linearised = nullptr;
};

/// Collective. The error e of a solution with the residual r obeys L e ≈ r, where L is the
/// linearisation of the equations and conditions. That is solved by least squares on new points,
/// among the functions that are the network's derivatives by its weights, with next to no damping.
[[nodiscard]] Estimate estimate_of(const Evidence& evidence);

}  // namespace pinn::detail
