// The weak form ∫ (source · v + flux · v′) dx = 0 on each cell of an interval, for the test
// functions v = (1 − ξ²) ξᵏ with k = 0, 1, 2, where ξ runs from −1 to 1 over the cell.
#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <utility>

#include <pinn/problem/detail/condition_parts.hpp>

/// A point's data are the coefficient of each of its two values in each of the three residuals.
class TestFunctions final : public pinn::detail::LinearMap {
 public:
  [[nodiscard]] int equations(int /*values*/) const override { return 3; }

  [[nodiscard]] pinn::Tensor apply(const pinn::Tensor& values,
                                   const pinn::Tensor& points) const override {
    return coefficients(points).mul(values.unsqueeze(2)).sum({1, 3});
  }

  [[nodiscard]] pinn::Tensor transposed(const pinn::Tensor& adjoints,
                                        const pinn::Tensor& points) const override {
    return coefficients(points).mul(adjoints.view({-1, 1, 3, 1})).sum(2);
  }

 private:
  static pinn::Tensor coefficients(const pinn::Tensor& points) {
    return points.slice(2, 1).unflatten(2, {3, 2});
  }
};

/// Returns the condition on equal `cells` of [0, 1]. `parts` returns the source and the flux.
inline pinn::Condition weak_form(int cells, pinn::Residual parts) {
  // Gauss's rule of five points.
  constexpr std::array nodes{-0.906179845938664, -0.538469310105683, 0.0, 0.538469310105683,
                             0.906179845938664};
  constexpr std::array weights{0.236926885056189, 0.478628670499366, 0.568888888888889,
                               0.478628670499366, 0.236926885056189};
  pinn::Points rows(cells, 5 * 7);
  for (int cell = 0; cell < cells; ++cell) {
    double* column = rows.row(cell).data();
    for (int i = 0; i < 5; ++i) {
      const double xi = nodes[i];
      *column++ = (cell + (xi + 1) / 2) / cells;
      for (int k = 0; k < 3; ++k) {
        const double slope = (k == 0 ? 0 : k * std::pow(xi, k - 1)) - (k + 2) * std::pow(xi, k + 1);
        *column++ = weights[i] * (1 - xi * xi) * std::pow(xi, k);
        *column++ = weights[i] * slope * 2 * cells;
      }
    }
  }
  return pinn::detail::AssembledCondition(
      {.name = "weak form",
       .dim = 1,
       .residual = pinn::detail::ignoring_data(std::move(parts)),
       .group = 5,
       .rows = rows,
       .map = std::make_shared<TestFunctions>()});
}
