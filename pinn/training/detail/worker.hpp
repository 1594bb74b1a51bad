#pragma once

#include <memory>
#include <string>
#include <vector>

#include <pinn/optim/detail/adam_state.hpp>
#include <pinn/training/detail/exchange.hpp>
#include <pinn/training/detail/ledger.hpp>
#include <pinn/training/detail/loss.hpp>
#include <pinn/training/detail/metrics.hpp>
#include <pinn/training/history.hpp>

namespace pinn::detail {

/// A compiled replica. Every branch is on values that all replicas share.
class Worker {
 public:
  // Collective over the replicas.

  Worker(Replica& replica, const Adam& optimizer, const CompileOptions& options);

  /// Shares the news, and unless they end training, updates the weights.
  [[nodiscard]] News step(News news);
  [[nodiscard]] News share(const News& news) const { return exchange_.share(news); }
  [[nodiscard]] Evaluation evaluate();
  /// As `evaluate`, but the ledger judges the weights too, and the replica is verified.
  [[nodiscard]] Evaluation review();
  /// Throws if a loss was not finite, or if the replicas have drifted apart.
  void verify();
  void refine(const Refinement& refinement);

  // Local.

  void resample(bool interior, bool boundary);
  void restore_best();
  void reset_optimizer() const { parts_.optimizer.reset(); }
  void save(State& state) const;
  void load(const State& state);
  /// Starts a new timeline, or stops keeping one.
  void set_profiling(bool on);

  /// Of the last step. These two wait for the device.
  [[nodiscard]] std::vector<double> losses() const;
  [[nodiscard]] Tally tally() const;

  [[nodiscard]] const Replica& replica() const { return replica_; }
  [[nodiscard]] const Loss& loss() const { return parts_.loss; }
  [[nodiscard]] const Metrics& metrics() const { return parts_.metrics; }
  [[nodiscard]] const Timeline* timeline() const { return timeline_.get(); }
  [[nodiscard]] std::string settings() const;
  /// A line for each tensor: its shape and its device.
  [[nodiscard]] std::string placement() const;

 private:
  struct Parts {
    Loss loss;
    Metrics metrics;
    AdamState optimizer;
  };

  static Parts build(const Replica& replica, const Adam& optimizer, const CompileOptions& options);
  void require_same_problem() const;
  [[nodiscard]] Script bounding() const;
  void load_script(const Loss::Scripts& scripts);
  [[nodiscard]] Tensor losses_on(Split split);
  [[nodiscard]] Evaluation evaluation_with(const Tensor& train_losses);
  void require_finite();
  void go_back_to(const Tensor& weights, Tally::Mark mark);

  Replica& replica_;
  const Member& member_;
  std::vector<Variable> variables_;
  Parts parts_;
  Exchange exchange_;
  Ledger ledger_;
  Player player_;
  /// Of which the player's script was made.
  Loss::Scripts loaded_;
  std::unique_ptr<Timeline> timeline_;
};

}  // namespace pinn::detail
