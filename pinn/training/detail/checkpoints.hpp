#pragma once

#include <filesystem>

#include <pinn/io/detail/checkpoint_folder.hpp>
#include <pinn/training/detail/run_notes.hpp>

namespace pinn::detail {

void check_checkpoints(const Checkpoints& checkpoints);

/// Writes a checkpoint of the trainer's `state`. `result` is what the call of `train` has done so
/// far.
void write_checkpoint(const std::filesystem::path& path, const Worker& worker, State state,
                      const TrainResult& result);

/// Returns what a model can take from a file besides its network: nothing from a saved model, only
/// the step from a checkpoint of another run, and the whole state from one of its own run. If
/// `trainer` is null, only the step is taken.
[[nodiscard]] State state_to_resume(const std::filesystem::path& path, const FNN& fnn,
                                    const Trainer* trainer);

/// Collective. Makes `trainer` continue where `earlier` stopped, with its optimiser's memory but
/// not its best weights, since the problem has changed. The network and the optimiser must be the
/// same.
void take_over(Trainer& trainer, Trainer& earlier);

/// Saves and resumes one run. Its calls are collective, and only rank 0 touches the files.
class Checkpointer {
 public:
  /// Throws at once, rather than at the first checkpoint, if the directory cannot be written.
  Checkpointer(Trainer& trainer, const std::filesystem::path& directory, Resumption hooks);

  /// Brings the workers and `result` to where the newest checkpoint was taken, if there is one.
  void resume(TrainResult& result);
  /// Returns the path of the newest checkpoint. If there is none, logs that and returns an empty
  /// path.
  [[nodiscard]] std::filesystem::path newest();
  /// Makes the checkpoint that `newest` found, which holds `state`, count as this run's, along with
  /// the one that its run wrote before it. Throws unless that run had these `settings`. Only rank 0
  /// calls this.
  void adopt(const std::string& settings, const State& state);
  [[nodiscard]] RunNotes& notes() { return notes_; }
  /// Writes a checkpoint that also has the arrays of `more`, and returns its path. If there has
  /// been no step since the last checkpoint, only returns that one's path.
  std::filesystem::path save(const TrainResult& result, const State& more = {});
  /// Writes a checkpoint even if there has been no step since the last one.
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
