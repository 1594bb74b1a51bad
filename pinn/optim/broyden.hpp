#pragma once

namespace pinn {

/// A dense quasi-Newton method that rescales itself at each step (Urbán, Stefanou and Pons, 2025),
/// with L-BFGS's line search. It keeps a square matrix, and so takes at most 20,000 parameters.
struct SSBroyden {
  /// Whether to use self-scaled BFGS. If not, each step picks a member of Broyden's family.
  bool bfgs = false;
  /// The stopping tolerances and the limit of the line search, which mean what they do in `LBFGS`.
  double ftol = 0;
  double gtol = 0;
  int max_line_search = 50;
};

}  // namespace pinn
