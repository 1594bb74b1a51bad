#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "references.hpp"

namespace reference {

/// One step of the classical Runge–Kutta method for y′ = slope(y).
template <class State, class Slope>
State runge_kutta(const State& y, double dt, const Slope& slope) {
  const State a = slope(y);
  const State b = slope(y + dt / 2 * a);
  const State c = slope(y + dt / 2 * b);
  return y + dt / 6 * (a + 2 * (b + c) + slope(y + dt * c));
}

/// Four neighbouring nodes of an axis, with their weights in cubic interpolation.
struct Stencil {
  /// `place` runs from 0 at the first of the `nodes` to 1 at the last.
  Stencil(double place, Eigen::Index nodes) {
    const double along = place * static_cast<double>(nodes - 1);
    first = std::clamp<Eigen::Index>(static_cast<Eigen::Index>(along) - 1, 0, nodes - 4);
    const double s = along - static_cast<double>(first);
    weights << -(s - 1) * (s - 2) * (s - 3) / 6, s * (s - 2) * (s - 3) / 2,
        -s * (s - 1) * (s - 3) / 2, s * (s - 1) * (s - 2) / 6;
  }

  Eigen::Index first;
  Eigen::Vector4d weights;
};

/// The columns of `table` run over x from −1 to 1, and its rows over y from `lowest_y` to 1.
inline Solution interpolating(pinn::Points table, double lowest_y) {
  return [lowest_y, table = std::make_shared<pinn::Points>(std::move(table))](double x, double y) {
    const Stencil column((x + 1) / 2, table->cols());
    const Stencil row((y - lowest_y) / (1 - lowest_y), table->rows());
    return row.weights.dot(table->block<4, 4>(row.first, column.first) * column.weights);
  };
}

}  // namespace reference
