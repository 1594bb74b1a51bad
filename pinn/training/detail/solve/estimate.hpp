// The error of a solution, from the equations alone.
#pragma once

#include <vector>

#include <pinn/training/detail/solve/scales.hpp>

namespace pinn::detail {

/// The slice of the domain, across one axis, in which the PDE's residual is largest.
struct WorstSlice {
  int axis = 0;
  double lower = 0;
  double upper = 0;
  /// Root mean squares of the relative residual, in it and in the median slice across that axis.
  double residual = 0;
  double usual = 0;
};

struct Estimate {
  /// Of each column of the solution, as `Report::Output` defines it.
  Eigen::ArrayXd errors;
  /// Root mean squares on new points, in the user's units and relative to the terms' sizes.
  ByEquation residuals;
  ByEquation relative;
  /// Whether the linearised equations were solved. If not, `errors` follow from `relative` alone.
  bool is_linearised = false;
  /// Those that can change without any residual showing it, by their numbers among the columns of
  /// the solution and then the variables.
  std::vector<int> undetermined;
  bool is_zero = false;
  WorstSlice worst_slice;
};

/// What an estimate is made from.
struct Evidence {
  Worker& worker;
  const NetworkFrame& frame;
  const Scales& scales;
  /// The factor of each squared residual in the least-squares problem.
  ByEquation weights;
  /// Points for the residuals, and others for the linearised equations, unless those are too large.
  Sample& sample;
  Sample* linearised = nullptr;
};

/// Collective. The error e of a solution with the residual r obeys L e ≈ r, where L is the
/// linearisation of the equations and conditions. That is solved by least squares on new points,
/// among the functions that are the network's derivatives by its weights, with next to no damping.
[[nodiscard]] Estimate estimate_of(const Evidence& evidence);

}  // namespace pinn::detail
