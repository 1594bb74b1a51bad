#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pinn/optim/detail/preconditioner.hpp>
#include <pinn/training/detail/best_weights.hpp>
#include <pinn/training/detail/exchange.hpp>
#include <pinn/training/detail/loss.hpp>
#include <pinn/training/detail/metrics.hpp>
#include <pinn/training/detail/weighting.hpp>
#include <pinn/training/history.hpp>

namespace pinn::detail {

/// A compiled replica. Every branch is on values that all replicas share.
class Worker {
 public:
  // Collective over the replicas.

  Worker(Replica& replica, const Optimizer& optimizer, const CompileOptions& options);

  /// Shares the news, and unless they end training, updates the weights.
  [[nodiscard]] ControlFlags step(ControlFlags control);
  [[nodiscard]] ControlFlags share(const ControlFlags& control) const {
    return exchange_.share(control);
  }
  [[nodiscard]] Evaluation evaluate();
  /// As `evaluate`, but the ledger judges the weights too, and the replica is verified.
  [[nodiscard]] Evaluation review();
  /// Throws if a loss was not finite, or if the replicas have drifted apart.
  void verify();
  void set_optimizer(const Optimizer& optimizer);
  [[nodiscard]] double held_out_loss();
  /// The terms of the loss at the present parameters. Those of a step have all its factors.
  [[nodiscard]] std::vector<double> losses_of(Split split);
  void refine(const Refinement& refinement);
  /// With the weights, as "parameters". It is collective only for a decomposed network.
  [[nodiscard]] State state() const;

  // Local.

  void resample(bool interior, bool boundary);
  void restore_best();
  void reset_optimizer() const { parts_.optimizer->restart(); }
  /// The parameters, or what the user's functions make of them, may have changed from outside.
  void forget_loss() { here_.reset(); }
  /// Follows a sampler or weights of the loss that make earlier losses no match for later ones.
  void reload_points();
  void set_loss_weights(const std::vector<double>& weights);
  /// Has the optimiser work on terms that are multiplied by `factors`, and on preconditioned
  /// parameters. Nothing that is reported changes. Without arguments it ends that.
  void rescale(std::vector<double> factors = {}, std::optional<Preconditioner> preconditioner = {});
  /// Counts on from the replica's step.
  void follow_step() const { best_weights_.restart_at(replica_.step); }
  void load(State state);
  /// Of the replica's own kind. They may end before the variables.
  void set_parameters(const Tensor& parameters);
  /// Starts a new timeline, or stops keeping one.
  void set_profiling(bool on);

  /// Of the last step. These two wait for the device.
  [[nodiscard]] std::vector<double> losses() const;
  [[nodiscard]] StepStatus status() const;

  /// Of the loss and its gradient, for steps.
  [[nodiscard]] std::int64_t evaluations() const { return descents_ + total_.evaluations(); }
  [[nodiscard]] bool is_rescaled() const { return preconditioner_.has_value(); }
  [[nodiscard]] const Replica& replica() const { return replica_; }
  [[nodiscard]] Replica& replica() { return replica_; }
  [[nodiscard]] const Loss& loss() const { return parts_.loss; }
  [[nodiscard]] Loss& loss() { return parts_.loss; }
  [[nodiscard]] Objective& objective() { return total_; }
  [[nodiscard]] const std::vector<Variable>& variables() const { return variables_; }
  [[nodiscard]] const Metrics& metrics() const { return parts_.metrics; }
  [[nodiscard]] const Timeline* timeline() const { return timeline_.get(); }
  [[nodiscard]] std::string optimizer_name() const;
  [[nodiscard]] std::string settings() const;
  /// Those of the settings that do not concern the optimiser.
  [[nodiscard]] std::string problem_settings() const;
  /// A line for each tensor: its shape and its device.
  [[nodiscard]] std::string placement() const;

 private:
  struct Parts {
    Loss loss;
    Metrics metrics;
    std::unique_ptr<Method> optimizer;
  };

  static Parts build(const Replica& replica, const Optimizer& optimizer,
                     const CompileOptions& options);
  void require_same_problem() const;
  void load_commands(Descent& descent, const Loss::CommandLists& lists);
  [[nodiscard]] ControlFlags descend(Descent& descent, ControlFlags control);
  [[nodiscard]] ControlFlags search(Search& search, ControlFlags control);
  [[nodiscard]] Tensor losses_on(Split split);
  [[nodiscard]] Evaluation evaluation_with(const Tensor& train_losses);
  void load_points(bool interior, bool boundary);
  /// Earlier losses are no match for later ones.
  void forget_losses();
  void require_finite();
  void go_back_to(const Tensor& weights, StepStatus::Mark mark);

  Replica& replica_;
  const DeviceContext& device_context_;
  std::vector<Variable> variables_;
  Parts parts_;
  Exchange exchange_;
  TotalLoss total_;
  Weighting weighting_;
  std::optional<Preconditioner> preconditioner_;
  /// The loss at the present parameters, where a search has left it.
  std::optional<Trial> here_;
  std::int64_t descents_ = 0;
  BestWeights best_weights_;
  GraphRunner runner_;
  /// Of which the player's script was made.
  Loss::CommandLists loaded_;
  std::unique_ptr<Timeline> timeline_;
};

}  // namespace pinn::detail
