// What a checkpoint keeps beyond the trainer's state, so that a run goes on as if unbroken.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <pinn/training/detail/trainer.hpp>

namespace pinn::detail {

/// The callbacks' notes, the loss weights that callbacks may have changed, and the training loss,
/// which tells whether the problem is still the same. A checkpoint may lack any of them.
class RunNotes {
 public:
  RunNotes(Trainer& trainer, Resumption hooks);

  /// Collective. Adds the callbacks' notes, the loss weights and the training loss to `state`.
  void save(State& state) const;
  /// Returns `settings`, less the loss weights if the run that wrote `state` began with the same
  /// weights as this one.
  [[nodiscard]] std::string comparable(std::string settings, const State& state) const;
  /// Sets the loss weights that `state` has. Call it before the workers load `state`, since new
  /// loss weights make them forget their best weights.
  void restore_loss_weights(const State& state);
  /// Collective. Hands the callbacks their notes, and warns if the loss differs from the
  /// checkpoint's. This is the last step of resuming. `state` is empty if the run starts afresh.
  void restore(const State& state, const TrainResult& so_far,
               const std::filesystem::path& path) const;

 private:
  void compare_losses(const State& state, const History& history,
                      const std::filesystem::path& path) const;

  Trainer& trainer_;
  Resumption hooks_;
  std::vector<double> first_weights_;
};

}  // namespace pinn::detail
