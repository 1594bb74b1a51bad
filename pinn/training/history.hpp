#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <pinn/optim/optimizer.hpp>
#include <pinn/training/profile.hpp>

namespace pinn {

/// The losses and metrics of one set of weights. The losses include the loss weights.
struct Evaluation {
  std::int64_t step = 0;
  std::vector<double> train_losses;
  std::vector<double> test_losses;
  std::vector<double> metrics;
  /// The values of the trained variables.
  std::vector<double> variables;

  /// The sum of the `train_losses`.
  [[nodiscard]] double train_loss() const {
    return std::accumulate(train_losses.begin(), train_losses.end(), 0.0);
  }
};

struct History {
  /// The names of the loss terms, the metrics and the variables, in the order of an evaluation.
  std::vector<std::string> loss_names;
  std::vector<std::string> metric_names;
  std::vector<std::string> variable_names;
  std::vector<Evaluation> evaluations;
};

/// What one call of `train` did.
struct TrainResult {
  /// The number of steps taken, of which `resumed_at` came before the checkpoint that the call
  /// resumed from.
  std::int64_t iterations = 0;
  std::int64_t resumed_at = 0;
  /// The training loss after the last step.
  double final_loss = 0;
  /// The lowest training loss since `compile` or the last refinement, and how many steps had been
  /// taken then.
  double best_loss = 0;
  std::int64_t best_step = 0;
  /// The times of the whole call and of the median step without evaluations, on this rank's clock.
  double seconds = 0;
  double seconds_per_step = 0;
  History history;
  /// The profile, if `TrainOptions::profile` asked for one.
  std::optional<Profile> profile;
  Stop stop = Stop::iterations;
  /// The number of evaluations of the loss and its gradient since the call began or resumed.
  std::int64_t evaluations = 0;
};

/// Thrown on every rank when the loss or its gradient is NaN or infinite. The model is left with
/// the last weights whose loss was finite. On a GPU it comes at the next evaluation or checkpoint.
class NonFiniteLoss : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown on every rank when a signal has stopped training, once the checkpoint is written.
class Interrupted : public std::runtime_error {
 public:
  Interrupted(const std::string& message, int signal)
      : std::runtime_error(message), signal_(signal) {}

  /// The signal's number. By convention, a program then exits with 128 plus this number.
  [[nodiscard]] int signal() const { return signal_; }

 private:
  int signal_;
};

}  // namespace pinn
