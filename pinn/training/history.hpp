#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace pinn {

/// How good one set of weights is. Losses are weighted.
struct Evaluation {
  std::int64_t step = 0;
  std::vector<double> train_losses;
  std::vector<double> test_losses;
  std::vector<double> metrics;
};

struct History {
  /// Of the loss terms and of the metrics, in the order of an evaluation.
  std::vector<std::string> loss_names;
  std::vector<std::string> metric_names;
  std::vector<Evaluation> evaluations;
};

/// What one call of `train` did.
struct TrainResult {
  /// Fewer than were asked for, if a callback stopped it.
  std::int64_t iterations = 0;
  /// The training loss after the last step.
  double final_loss = 0;
  /// The lowest training loss since `compile`, and how many steps had been taken then.
  double best_loss = 0;
  std::int64_t best_step = 0;
  /// On this rank's clock: the whole call, and the median step without evaluations.
  double seconds = 0;
  double seconds_per_step = 0;
  History history;
};

/// Thrown on every rank when the loss or its gradient is NaN or infinite. The model is left with
/// the last weights whose loss was finite.
class NonFiniteLoss : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pinn
