#pragma once

#include <cstdint>

namespace pinn {

/// The methods of Wu, Zhu, Tan, Kartha and Lu (2023).
enum class Adaptive : std::uint8_t {
  none,
  /// Adds the candidates with the largest residuals.
  rar,
  /// Replaces the interior points with candidates that are drawn by their residuals.
  rad,
  /// Adds candidates that are drawn by their residuals.
  rar_d
};

/// Moves collocation points to where the PDE's residual is large. The choice is over the candidates
/// of all ranks, and does not depend on their number. A loss on other points is no longer
/// comparable, so the record of the lowest loss starts anew each time.
struct Refinement {
  Adaptive method = Adaptive::none;
  /// The number of steps between refinements.
  std::int64_t period = 1000;
  /// The number of new interior points to choose from, at most 10^8; 0 is ten times `num_domain`.
  std::int64_t candidates = 0;
  /// The number of points that `rar` and `rar_d` add each time.
  std::int64_t count = 10;
  /// With ε the weighted norm of the residuals, points are drawn in proportion to
  /// ε^k / mean(ε^k) + c, and never twice.
  double k = 1;
  double c = 1;
};

}  // namespace pinn
