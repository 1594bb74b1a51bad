#pragma once

#include <filesystem>

#include <pinn/io/detail/checkpoint_folder.hpp>
#include <pinn/training/detail/trainer.hpp>

namespace pinn::detail {

void check_checkpoints(const Checkpoints& checkpoints);

/// `result` is what the call of `train` has done so far, and `state` the trainer's.
void write_checkpoint(const std::filesystem::path& path, const Worker& worker, State state,
                      const TrainResult& result);

/// What a model can take from a file besides its network: nothing from a saved model, the step
/// alone from a checkpoint of another run, and all from one of its own. `trainer` may be null.
[[nodiscard]] State state_to_resume(const std::filesystem::path& path, const FNN& fnn,
                                    const Trainer* trainer);

/// Saves and resumes one run. Its calls are collective, and only rank 0 touches the files.
class Checkpointer {
 public:
  /// Throws now, not at the first checkpoint, if the directory cannot be written.
  Checkpointer(Trainer& trainer, const std::filesystem::path& directory);

  /// Brings the workers and `result` to where the newest checkpoint was taken, if there is one.
  void resume(TrainResult& result);
  /// The newest checkpoint, which then counts as this run's. If there is none, the log says so, and
  /// the path is empty.
  [[nodiscard]] std::filesystem::path newest();
  /// Returns the file, which is the last one again if there has been no step since. It has the
  /// arrays of `more` too.
  std::filesystem::path save(const TrainResult& result, const State& more = {});
  /// Writes one even if there has been no step since the last.
  void save_again(const TrainResult& result, const State& more);
  /// Saves, and throws `Interrupted` with the highest of the ranks' signals.
  [[noreturn]] void leave_for(int signal, const TrainResult& result, const State& more = {});

 private:
  [[nodiscard]] std::vector<std::filesystem::path> list() const;
  [[nodiscard]] State read_newest();

  Trainer& trainer_;
  CheckpointFolder folder_;
  std::filesystem::path last_path_;
  std::int64_t last_iterations_ = -1;
};

}  // namespace pinn::detail
