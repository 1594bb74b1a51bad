#pragma once

#include <filesystem>

#include <pinn/io/detail/checkpoint_folder.hpp>
#include <pinn/training/detail/run_notes.hpp>

namespace pinn::detail {

void check_checkpoints(const Checkpoints& checkpoints);

/// `result` is what the call of `train` has done so far, and `state` the trainer's.
void write_checkpoint(const std::filesystem::path& path, const Worker& worker, State state,
                      const TrainResult& result);

/// What a model can take from a file besides its network: nothing from a saved model, the step
/// alone from a checkpoint of another run, and all from one of its own. `trainer` may be null.
[[nodiscard]] State state_to_resume(const std::filesystem::path& path, const FNN& fnn,
                                    const Trainer* trainer);

/// Collective. Goes on where `earlier` has stopped, with its optimiser's memory but not its best
/// weights, since the problem has changed. The network and the optimiser must be the same.
void take_over(Trainer& trainer, Trainer& earlier);

/// Saves and resumes one run. Its calls are collective, and only rank 0 touches the files.
class Checkpointer {
 public:
  /// Throws now, not at the first checkpoint, if the directory cannot be written.
  Checkpointer(Trainer& trainer, const std::filesystem::path& directory, Resumption hooks);

  /// Brings the workers and `result` to where the newest checkpoint was taken, if there is one.
  void resume(TrainResult& result);
  /// The newest checkpoint. If there is none, the log says so, and the path is empty.
  [[nodiscard]] std::filesystem::path newest();
  /// On rank 0. Throws unless that checkpoint, which has `state`, is of a run with these settings.
  /// It then counts as this run's, as does the one before it that its run wrote.
  void adopt(const std::string& settings, const State& state);
  [[nodiscard]] RunNotes& notes() { return notes_; }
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
  RunNotes notes_;
  std::filesystem::path last_path_;
  std::int64_t last_iterations_ = -1;
};

}  // namespace pinn::detail
