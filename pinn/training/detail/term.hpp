#pragma once

#include <memory>
#include <span>
#include <string>

#include <pinn/derivatives/detail/examine.hpp>
#include <pinn/derivatives/detail/joint.hpp>
#include <pinn/derivatives/detail/linearizer.hpp>
#include <pinn/training/detail/term_points.hpp>

namespace pinn::detail {

struct TermSource {
  Equations equations;
  PointSource points;
  bool is_pde = false;
};

/// The PDE or one condition: its equations, its points and its engine. It never communicates.
class Term {
 public:
  /// Examines the equations and chooses how to run them. `first_equation` is the number of the
  /// term's first among the equations of the whole loss.
  Term(const Replica& replica, const TermSource& source, Engine engine, int first_equation);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_pde() const { return is_pde_; }
  [[nodiscard]] bool is_energy() const { return stages_.reduction == Reduction::mean; }
  /// The stages that follow the field.
  [[nodiscard]] const Equations& stages() const { return stages_; }
  /// The order of the highest derivative that the term takes. It is known only beside an energy.
  [[nodiscard]] int order() const { return order_; }
  [[nodiscard]] int first_equation() const { return first_equation_; }
  [[nodiscard]] int equations() const { return equations_; }
  /// About how many rows of the Jacobian one row of points gives.
  [[nodiscard]] int residuals_of_a_row() const;
  [[nodiscard]] const Findings& findings() const { return findings_; }
  [[nodiscard]] bool on_taylor() const { return on_taylor_; }
  [[nodiscard]] bool is_nonlocal() const { return findings_.nonlocal.nodes > 0; }
  /// Whether the rows of the Jacobian come from the fused engine too, and not one by one.
  [[nodiscard]] bool has_fused_jacobian() const;
  /// A line for the log on why the term runs on autograd; empty if that needs no remark.
  [[nodiscard]] const std::string& remark() const { return remark_; }
  [[nodiscard]] const TermPoints& points() const { return points_; }
  [[nodiscard]] TermPoints& points() { return points_; }
  /// Throws if the term's residuals cannot be had one by one, or its loss is not their squares.
  [[nodiscard]] Linearizer& linearizer();
  /// Makes the `Linearizer` record the user's functions again at its next call.
  void expect_changes();
  /// Says whether `begin` can count on the user's functions being as it last recorded them.
  void set_unchanged(bool is_unchanged) { is_unchanged_ = is_unchanged; }
  /// Returns an evaluator on the engine that gives the term's Jacobian.
  [[nodiscard]] std::unique_ptr<Evaluator> evaluator_for(const FNN& network,
                                                         const Equations& equations) const;

  /// Starts adding this replica's share of each weighted mean square to `losses`, and of its
  /// gradient to `gradient`. Summed over the replicas, the shares are the losses. Returns the
  /// remaining commands or null, as `Evaluator::begin` does.
  [[nodiscard]] std::shared_ptr<const CommandList> begin(Split split,
                                                         std::span<const double> weights,
                                                         const Tensor& losses,
                                                         const Tensor& gradient,
                                                         const Handover& handover = {});
  /// Whether the term can share a sweep with others.
  [[nodiscard]] bool can_join() const;
  /// Adds this replica's share of the step's points to `joint`, if it has any.
  void join(JointRequest& joint, std::span<const double> weights);
  /// Returns the residuals at any `rows`, with shape (N, equations), on the host.
  [[nodiscard]] Tensor residuals_at(const Points& rows, std::span<const double> weights);
  /// The next three call the `Linearizer` on this replica's share of the step's points.
  void expand(const Tensor& parameters, std::span<const double> weights, const Tensor& slope);
  [[nodiscard]] Tensor residuals(const Tensor& parameters, std::span<const double> weights);
  [[nodiscard]] Jacobian jacobian(const Tensor& parameters, std::span<const double> weights);
  /// This replica's share of the mean of |∂r/∂θ|² over the step's points, for each equation, on the
  /// host.
  [[nodiscard]] Tensor kernel_means(const Tensor& parameters);

 private:
  /// Returns this replica's share of the step's rows, and the weight of each equation at one row.
  [[nodiscard]] std::pair<Tensor, std::vector<double>> own_rows(std::span<const double> weights);
  /// The request has no `losses`, and is valid until the next one is made.
  [[nodiscard]] Request request_for(Split split, std::span<const double> weights,
                                    const Tensor& gradient);
  void choose_engine(const TermSource& source, Engine engine);

  const Replica& replica_;
  std::string name_;
  bool is_pde_;
  Equations stages_;
  int order_ = 0;
  int first_equation_;
  int equations_ = 0;
  Findings findings_;
  TermPoints points_;
  std::unique_ptr<Evaluator> evaluator_;
  std::unique_ptr<Linearizer> linearizer_;
  bool on_taylor_ = false;
  bool is_unchanged_ = false;
  std::string remark_;
  /// The weights of the last request.
  std::vector<double> factors_;
};

/// The `JointRequest::record` of terms that have joined.
void record_terms(const JointRequest& joint);

}  // namespace pinn::detail
