#pragma once

#include <cstdint>
#include <exception>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <pinn/optim/detail/adam_state.hpp>
#include <pinn/training/detail/loss.hpp>
#include <pinn/training/detail/metrics.hpp>
#include <pinn/training/history.hpp>

namespace pinn::detail {

/// A compiled model, and the training loop. Every branch is on values that all ranks share.
class Trainer {
 public:
  Trainer(Replica& replica, const Adam& optimizer, const CompileOptions& options);

  TrainResult train(const TrainOptions& options);
  [[nodiscard]] Evaluation evaluate();
  void restore_best();
  [[nodiscard]] std::string engine() const;
  /// Refuses `action` from within a callback.
  void require_idle(std::string_view action) const;

 private:
  /// What one rank has to tell the others at the next allreduce.
  struct News {
    bool stop = false;
    std::exception_ptr failure;
  };

  /// The losses of the present weights, and whether any rank asked to stop.
  struct Sum {
    std::vector<double> losses;
    bool stop = false;
  };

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
  void take_steps(const TrainOptions& options, TrainResult& result);
  /// The step's one allreduce. Leaves the gradient in `gradient_`, if that is asked for.
  [[nodiscard]] Sum sum_over_ranks(Split split, const Tensor& gradient, News news);
  [[nodiscard]] Evaluation evaluation_with(std::vector<double> train_losses);
  void require_finite(const std::vector<double>& losses);
  void remember(double loss);
  void go_back_to(const Snapshot& snapshot);
  [[nodiscard]] News call_back(const std::vector<Callback>& callbacks, Step step);

  Replica& replica_;
  Communicator& ranks_;
  Parts parts_;
  /// The gradient, the losses, then how many ranks want to stop and how many have failed.
  Tensor message_;
  Tensor gradient_;
  Tensor totals_;
  Snapshot last_finite_;
  Snapshot best_;
  bool training_ = false;
};

}  // namespace pinn::detail
