#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <pinn/training/detail/term.hpp>

namespace pinn::detail {

/// The weighted sum of the PDE's and the conditions' mean squared residuals. It never communicates.
class Loss {
 public:
  using Scripts = std::vector<std::shared_ptr<const Script>>;

  Loss(const Replica& replica, const CompileOptions& options);

  /// One for each equation, then one for each condition.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }

  [[nodiscard]] const std::set<std::string>& used_variables() const { return *used_; }
  [[nodiscard]] bool in_batches() const;

  void set_weights(const std::vector<double>& weights);
  /// Follows the sampler after it has drawn new points.
  void reload_points(bool interior, bool boundary);

  /// As `Term::begin`, with an entry for each term.
  [[nodiscard]] Scripts begin(Split split, const Tensor& losses, const Tensor& gradient);
  void evaluate(Split split, const Tensor& losses, const Tensor& gradient = {});
  /// The weighted norm of the PDE's residuals at each of any points, in float64 on the host.
  [[nodiscard]] Tensor residual_norms(const Points& points);
  /// As the terms', one after another.
  [[nodiscard]] Tensor residuals(const Tensor& parameters);
  [[nodiscard]] Jacobian jacobian(const Tensor& parameters);

 private:
  /// Calls `work` with each term, the number of its first equation, and its weights.
  template <class Work>
  void each_term(const Work& work);

  PDE problem_;
  std::shared_ptr<std::set<std::string>> used_ = std::make_shared<std::set<std::string>>();
  std::vector<Term> terms_;
  std::vector<std::string> names_;
  std::vector<double> weights_;
};

}  // namespace pinn::detail
