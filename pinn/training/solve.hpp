#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <pinn/training/model.hpp>

namespace pinn {

/// One optimiser's part in `solve`.
struct Stage {
  Optimizer optimizer;
  /// The most steps that it takes; 0 is no limit. It also ends once it gains little.
  std::int64_t iterations = 0;
};

struct SolveOptions {
  /// For the root of the loss on held-out points. 0 goes on until the time or the gains run out.
  double tolerance = 0;
  /// In seconds, for all of the call.
  double time_limit = 60;
  /// By default they are chosen from the size of the problem; `solve` then also moves the points,
  /// tries several first layers, and grows a network that was left to it.
  std::vector<Stage> stages;
  /// As those of `TrainOptions`, for each stage.
  std::vector<Callback> callbacks;
  std::function<void(const Evaluation&)> on_evaluation;
  bool show_progress = true;
  /// It stops once `Report::error` is within this and nothing looks wrong. With 0 it goes on, and
  /// the report's target is 1e-2.
  double error = 0;
  /// Whether it weighs each term by the reciprocal square of its size, times the user's weight. By
  /// default it does, unless the model was compiled with weights or with a `Balancing`.
  std::optional<bool> balance;
  /// As those of `train`. A run that resumes has the whole time limit again.
  Checkpoints checkpoints;
  Resumption resumption;
};

/// Of all stages together.
struct SolveResult : TrainResult {
  /// Of the weights that it ends with, on points that it has never trained on.
  double held_out_loss = 0;
  /// Whether that is over 100 times the training loss, which calls for more points.
  bool overfits = false;
  Report report;
};

/// Collective. Solves the problem in whatever units it is stated in, and says how well. It compiles
/// the model if that has not been done, trains it in stages, and leaves it with the weights that
/// did best on held-out points and with the last stage's optimiser. It never looks at the true
/// solution.
SolveResult solve(Model& model, const SolveOptions& options = {});

}  // namespace pinn
