#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <pinn/derivatives/detail/joint_choice.hpp>
#include <pinn/training/detail/operator_terms.hpp>

namespace pinn::detail {

/// The weighted sum of the PDE's and the conditions' terms. It communicates only in a
/// model-parallel run, in `begin` and `evaluate`, and those finish that before they throw.
class Loss {
 public:
  using CommandLists = std::vector<std::shared_ptr<const CommandList>>;

  Loss(const Replica& replica, const CompileOptions& options);

  /// The names of the losses: one for each equation of the PDE, then those of the conditions.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }
  [[nodiscard]] std::vector<Term>& terms() { return terms_; }
  [[nodiscard]] const Term& pde() const { return *std::ranges::find_if(terms_, &Term::is_pde); }
  [[nodiscard]] Term& pde() { return *std::ranges::find_if(terms_, &Term::is_pde); }
  [[nodiscard]] bool has_given_weights() const { return has_given_weights_; }
  /// The factors with which `solve` takes the units out of the steps' terms, or none.
  [[nodiscard]] const std::vector<double>& scales() const { return scales_; }
  void set_scales(std::vector<double> scales) { scales_ = std::move(scales); }
  [[nodiscard]] std::vector<double> scaled_weights() const;
  /// The problem must be an operator's.
  [[nodiscard]] OperatorTerms& operator_terms() { return *of_operator_; }

  [[nodiscard]] const std::set<std::string>& used_variables() const { return *used_; }
  /// The lines for the log on how the terms run.
  [[nodiscard]] std::vector<std::string> remarks() const;
  [[nodiscard]] bool in_batches() const;
  [[nodiscard]] bool is_nonlocal() const { return std::ranges::any_of(terms_, &Term::is_nonlocal); }

  void set_weights(const std::vector<double>& weights);
  /// These two set further factors that apply only to training steps: one for each term (or none if
  /// empty), and one for the PDE's residual at each point of all replicas.
  void set_balance(std::vector<double> factors) { balance_ = std::move(factors); }
  void weigh_points(const Tensor& all) const { pde().points().weigh(all); }
  /// Makes every term's `Linearizer` record the user's functions again at its next call.
  void expect_changes();
  /// Reloads the terms' points after the sampler has redrawn the interior or the boundary.
  void reload_points(bool interior, bool boundary);

  /// Whether a step's losses and gradient are overwritten, and so need not be cleared first.
  [[nodiscard]] bool overwrites() const { return joint_.evaluator != nullptr; }
  /// Starts on every term, as `Term::begin` does, and returns lists of the remaining commands,
  /// which may be null. On a GPU, `Exchange::rest` hands back the gradient by the copies of others'
  /// weights.
  [[nodiscard]] CommandLists begin(Split split, const Tensor& losses, const Tensor& gradient);
  void evaluate(Split split, const Tensor& losses, const Tensor& gradient = {});
  /// Returns the weighted norm of the PDE's residuals at each of `points`, in float64 on the host.
  [[nodiscard]] Tensor residual_norms(const Points& points);
  /// Returns two rows, with a column for each of the PDE's points: the squared weighted norm of the
  /// residuals, and the time scaled to [0, 1]. The columns of other replicas' points are zero.
  [[nodiscard]] Tensor squares_and_times();
  /// Returns this replica's share of the mean of |∂r/∂θ|² for each equation, in the order of
  /// `names()`. The next two likewise concatenate the results of the `Term` functions of the same
  /// name.
  [[nodiscard]] Tensor kernel_means();
  [[nodiscard]] Tensor residuals(const Tensor& parameters);
  [[nodiscard]] Jacobian jacobian(const Tensor& parameters);
  /// Expands the energies as `Objective::expand` says.
  [[nodiscard]] Tensor expand(const Tensor& parameters);

 private:
  /// Returns the weight of each equation, with the factors that apply to `split`.
  [[nodiscard]] std::vector<double> weights_for(Split split) const;
  /// Returns Σ wᵢrᵢ² over the PDE's equations at each row. The rows have the columns of the PDE's
  /// own: coordinates, auxiliary data and any point weight.
  [[nodiscard]] Tensor squares_at(const Points& rows);

  [[nodiscard]] JointRequest joint_request(const Tensor& losses, const Tensor& gradient);
  /// Starts on all terms in one sweep. If that cannot be, it clears the outputs and returns
  /// nothing.
  [[nodiscard]] std::optional<CommandLists> begin_jointly(const Tensor& losses,
                                                          const Tensor& gradient);

  const Replica& replica_;
  std::shared_ptr<std::set<std::string>> used_ = std::make_shared<std::set<std::string>>();
  std::vector<Term> terms_;
  /// Null unless the problem is an operator's.
  std::unique_ptr<OperatorTerms> of_operator_;
  JointChoice joint_;
  std::vector<std::string> names_;
  std::vector<double> weights_;
  bool has_given_weights_ = false;
  std::vector<double> scales_;
  std::vector<double> balance_;
};

}  // namespace pinn::detail
