#pragma once

namespace pinn {

/// Limited-memory BFGS, with a line search for the strong Wolfe conditions. It needs no learning
/// rate, and does best in float64, after Adam.
struct LBFGS {
  /// How many past steps shape the next, from 1 to 10,000. Each costs two copies of the weights.
  int memory = 100;
  /// It stops once a step lowers the loss by no more than this share of it,
  double ftol = 0;
  /// or no entry of the gradient is larger than this.
  double gtol = 0;
  /// Evaluations in one line search.
  int max_line_search = 50;
};

}  // namespace pinn
