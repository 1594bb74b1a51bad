#pragma once

#include <cstdint>

namespace pinn {

/// Levenberg and Marquardt's method over all terms of the loss: each step solves
/// (JᵀJ + λ·mean(diag JᵀJ)·I) δ = −Jᵀr, for the residuals r and their Jacobian J. It reaches many
/// more digits than Adam, in float64 and with up to a few thousand parameters or residuals. On a
/// CPU, an adaptive step may leave out a part of J that is smaller than its damping.
struct GaussNewton {
  /// The damping λ at the first step.
  double damping = 1e-2;
  /// Whether λ follows the success of the steps. If not, every step is taken, with all its
  /// corrections, whatever its loss.
  bool adaptive = true;
  /// The most times that a step is bent to follow the curvature of the residuals. Once is the
  /// geodesic acceleration of Transtrum and Sethna (2012).
  int corrections = 12;
  /// The limit in bytes for the two square matrices, whose side is the number of parameters or of
  /// residuals, whichever is smaller. Past the limit, each step takes up to 500 rounds of conjugate
  /// gradients. For a decomposed network, the limit is on the sparse factor, and exceeding it is an
  /// error.
  std::int64_t memory_limit = std::int64_t{2} << 30;
};

}  // namespace pinn
