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

  /// Collective. Adds them to `state`.
  void save(State& state) const;
  /// `settings` without the loss weights, if the run of `state` began with the present ones.
  [[nodiscard]] std::string comparable(std::string settings, const State& state) const;
  /// Comes before the workers load `state`, since new weights make them forget their best.
  void restore_loss_weights(const State& state);
  /// Collective, and the last step of resuming. `state` is empty if the run starts afresh.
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
