#pragma once

#include <string>
#include <vector>

#include <pinn/training/detail/replica.hpp>

namespace pinn::detail {

/// Returns the metric called `name` of one `prediction`, which has a row for each point.
[[nodiscard]] double metric_of(std::string_view name, const Tensor& truth,
                               const Tensor& prediction);

/// Returns the PDE's true solution at the points `x`. Throws unless it has this many `columns`.
[[nodiscard]] Tensor true_solution(const PDE& problem, const Tensor& x, std::int64_t columns);

/// Errors against the problem's true solution, over its test points and all components.
class Metrics {
 public:
  /// Checks the names, and the shape of the solution.
  Metrics(const Replica& replica, const std::vector<std::string>& names);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Collective. Returns the value of each metric, in the order of `names()`.
  [[nodiscard]] std::vector<double> evaluate() const;

 private:
  const Replica& replica_;
  std::vector<std::string> names_;
};

}  // namespace pinn::detail
