// What a checkpoint of `solve` has beyond one of `train`, and how a run goes on from it.
#pragma once

#include <cstdint>
#include <optional>

#include <pinn/training/detail/checkpoints.hpp>
#include <pinn/training/model.hpp>

namespace pinn::detail {

/// How far a call of `solve` has come, once it has chosen its start.
struct Position {
  std::int64_t stage = 0;
  /// The number of iterations when that stage began.
  std::int64_t stage_began = 0;
  /// The scale that the first layer started with.
  int detail = 1;

  [[nodiscard]] State state() const;
};

/// Collective. Takes the weights, the points, the step and the history of the newest checkpoint, if
/// there is one. The optimiser starts afresh, and the scales follow from the weights. There is no
/// position if the checkpoint is one of `train`, or from before the start was chosen.
[[nodiscard]] std::optional<Position> resume_solving(Model& model, Checkpointer& checkpoints,
                                                     TrainResult& result);

}  // namespace pinn::detail
