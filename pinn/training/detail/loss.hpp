#pragma once

#include <string>
#include <vector>

#include <pinn/training/detail/term.hpp>

namespace pinn::detail {

/// The weighted sum of the PDE's and the conditions' mean squared residuals. It never communicates.
class Loss {
 public:
  Loss(const Replica& replica, const CompileOptions& options);

  /// One for each equation, then one for each condition.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }

  /// Follows the sampler after it has drawn new points.
  void load_points();

  /// As `Term::evaluate`, for all terms.
  [[nodiscard]] std::vector<double> evaluate(Split split, const Tensor& gradient = {});

 private:
  std::vector<Term> terms_;
  std::vector<std::string> names_;
  std::vector<double> weights_;
};

}  // namespace pinn::detail
