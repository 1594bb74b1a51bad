#pragma once

#include <cstdint>
#include <functional>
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
  /// In seconds.
  double time_limit = 60;
  /// By default they are chosen from the size of the problem; `solve` then also moves the interior
  /// points, and may start a new network's first layer at another scale.
  std::vector<Stage> stages;
  /// As those of `TrainOptions`, for each stage.
  std::vector<Callback> callbacks;
  std::function<void(const Evaluation&)> on_evaluation;
  bool show_progress = true;
};

/// Of all stages together.
struct SolveResult : TrainResult {
  /// Of the weights that it ends with, on points that it has never trained on.
  double held_out_loss = 0;
  /// Whether that is over 100 times the training loss, which calls for more points.
  bool overfits = false;
};

/// Collective. Trains a compiled model in stages, and leaves it with the weights that did best on
/// held-out points, and with the last stage's optimiser. It never looks at the true solution.
SolveResult solve(Model& model, const SolveOptions& options = {});

}  // namespace pinn
