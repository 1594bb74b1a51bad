#pragma once

namespace pinn {

/// Limited-memory BFGS, with a line search for the strong Wolfe conditions. It needs no learning
/// rate, and does best in float64, after Adam.
struct LBFGS {
  /// How many past steps shape the next, from 1 to 10,000. Each costs two copies of the weights.
  int memory = 100;
  /// Training stops once a step lowers the loss by no more than this fraction of the loss.
  double ftol = 0;
  /// Training stops once no entry of the gradient is larger in magnitude than this.
  double gtol = 0;
  /// The most evaluations of the loss in one line search.
  int max_line_search = 50;
};

}  // namespace pinn
