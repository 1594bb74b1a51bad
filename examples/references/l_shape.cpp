#include <cmath>
#include <numbers>

#include "numerics.hpp"

namespace reference {

/// Five-point differences, solved by successive over-relaxation. The corner holds the error to
/// about 1e-3.
Solution poisson_on_l_shape() {
  constexpr int cells = 256;
  constexpr double h = 2.0 / cells;
  const double relaxation = 2 / (1 + std::sin(1.4 * std::numbers::pi / cells));
  pinn::Points u = pinn::Points::Zero(cells + 1, cells + 1);
  for (double largest = 1; largest > 1e-10;) {
    largest = 0;
    for (int i = 1; i < cells; ++i) {
      for (int j = 1; j < (i < cells / 2 ? cells : cells / 2); ++j) {
        const double change =
            (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) + h * h) / 4 - u(i, j);
        u(i, j) += relaxation * change;
        largest = std::max(largest, std::abs(change));
      }
    }
  }
  return interpolating(std::move(u), -1);
}

}  // namespace reference
