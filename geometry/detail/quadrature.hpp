#pragma once

#include <array>
#include <utility>

namespace pinn::detail {

/// The four-point Gauss-Legendre rule, exact up to degree 7.
template <class Function>
[[nodiscard]] double integral(const Function& f, double from, double to) {
  constexpr std::array<std::pair<double, double>, 2> rule{
      {{0.33998104358485626, 0.65214515486254614}, {0.86113631159405258, 0.34785484513745386}}};
  const double middle = (from + to) / 2;
  const double half = (to - from) / 2;
  double sum = 0;
  for (const auto& [node, weight] : rule) {
    sum += weight * (f(middle - half * node) + f(middle + half * node));
  }
  return half * sum;
}

}  // namespace pinn::detail
