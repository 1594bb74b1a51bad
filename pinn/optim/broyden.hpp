#pragma once

namespace pinn {

/// A dense quasi-Newton method that rescales itself at each step (Urbán, Stefanou and Pons, 2025),
/// with L-BFGS's line search. It keeps a square matrix, and so takes at most 20,000 parameters.
struct SSBroyden {
  /// Makes it self-scaled BFGS, where otherwise it picks a member of Broyden's family at each step.
  bool bfgs = false;
  /// As those of `LBFGS`.
  double ftol = 0;
  double gtol = 0;
  int max_line_search = 50;
};

}  // namespace pinn
