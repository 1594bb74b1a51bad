#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <pinn/optim/detail/adam_state.hpp>
#include <pinn/training/detail/exchange.hpp>
#include <pinn/training/detail/loss.hpp>
#include <pinn/training/detail/metrics.hpp>
#include <pinn/training/detail/progress.hpp>
#include <pinn/training/history.hpp>

namespace pinn::detail {

/// A compiled model, and the training loop. Every branch is on values that all ranks share.
class Trainer {
 public:
  Trainer(Replica& replica, const Adam& optimizer, const CompileOptions& options);

  TrainResult train(const TrainOptions& options);
  [[nodiscard]] Evaluation evaluate();
  void restore_best();
  void reset_optimizer() { parts_.optimizer.reset(); }
  [[nodiscard]] std::string engine() const;
  /// Refuses `action` from within a callback.
  void require_idle(std::string_view action) const;

 private:
  struct Snapshot {
    Tensor parameters;
    std::int64_t step = 0;
    double loss = std::numeric_limits<double>::infinity();
  };

  struct Parts {
    Loss loss;
    Metrics metrics;
    AdamState optimizer;
  };

  static Parts build(const Replica& replica, const Adam& optimizer, const CompileOptions& options);
  void announce() const;
  void take_steps(const TrainOptions& options, Progress& progress, TrainResult& result);
  /// Adds this rank's losses, or its failure to compute them, to `news`.
  [[nodiscard]] News with_losses(News news, Split split, const Tensor& gradient = {});
  [[nodiscard]] std::vector<double> losses_on(Split split);
  [[nodiscard]] Evaluation evaluation_with(std::vector<double> train_losses);
  void require_finite(const std::vector<double>& losses);
  void remember(double loss);
  void go_back_to(const Snapshot& snapshot);
  [[nodiscard]] News call_back(const std::vector<Callback>& callbacks, Step step);

  Replica& replica_;
  Communicator& ranks_;
  Parts parts_;
  Exchange exchange_;
  Snapshot last_finite_;
  Snapshot best_;
  bool training_ = false;
};

}  // namespace pinn::detail
