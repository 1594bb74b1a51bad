#include <sstream>
#include <stdexcept>

#include <fmt/format.h>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/checkpoint_file.hpp>
#include <pinn/io/detail/history_arrays.hpp>
#include <pinn/training/detail/checkpoints.hpp>
#include <pinn/training/detail/settings.hpp>

namespace pinn::detail {
namespace {

/// A setting that only one side has came with another release, and is no difference.
void require_same_run(const std::string& saved, const std::string& present,
                      const std::filesystem::path& path) {
  std::istringstream saved_lines(saved);
  for (std::string was; std::getline(saved_lines, was);) {
    const std::string name = was.substr(0, was.find(": ") + 2);
    // Under weak scaling the run keeps its total, however many replicas share it now.
    if (name.starts_with(per_replica_points)) continue;
    std::istringstream present_lines(present);
    for (std::string is; std::getline(present_lines, is);) {
      if (!is.starts_with(name) || is == was) continue;
      throw std::invalid_argument(
          fmt::format("{} is of another run: it has {}, but this one has {}", path.string(), was,
                      is.substr(name.size())));
    }
  }
}

}  // namespace

Checkpointer::Checkpointer(Trainer& trainer, const std::filesystem::path& directory)
    : trainer_(trainer), folder_(directory) {
  together(trainer.ranks(), [&] {
    if (trainer.ranks().rank() == 0) folder_.prepare();
  });
}

State Checkpointer::read_newest() {
  const std::vector<std::filesystem::path> paths = folder_.list();
  if (paths.empty()) {
    trainer_.say(
        fmt::format("{} has no checkpoint, so training starts afresh", folder_.path().string()));
    return {};
  }
  last_path_ = paths.back();
  try {
    const CheckpointReader file(last_path_);
    require_same_run(file.settings(), trainer_.lead().settings(), last_path_);
    folder_.adopt(last_path_);
    return file.state(trainer_.lead().replica().fnn);
  } catch (const DamagedCheckpoint& error) {
    if (paths.size() == 1) throw;
    throw DamagedCheckpoint(fmt::format("{}; remove it to resume from {}", error.what(),
                                        paths[paths.size() - 2].string()));
  }
}

void Checkpointer::resume(TrainResult& result) {
  Communicator& ranks = trainer_.ranks();
  State state;
  together(ranks, [&] {
    if (ranks.rank() == 0) state = read_newest();
  });
  state = from_rank_0(ranks, state);
  if (state.arrays.empty()) return;
  together(ranks, [&] {
    result.iterations = result.resumed_at = last_iterations_ = state.count("iterations");
    load_history(state, "history.", result.history);
    trainer_.each([&](Worker& worker) { worker.load(state); });
  });
  last_path_ = from_rank_0(ranks, last_path_.string());
  const Replica& replica = trainer_.lead().replica();
  trainer_.say(fmt::format("resuming at step {} on {} points, from {}", replica.step,
                           replica.sampler.collocation().size, last_path_.string()));
}

std::filesystem::path Checkpointer::save(const TrainResult& result) {
  if (result.iterations == last_iterations_) return last_path_;
  Communicator& ranks = trainer_.ranks();
  trainer_.each(&Worker::verify);
  together(ranks, [&] {
    if (ranks.rank() != 0) return;
    const Worker& lead = trainer_.lead();
    State state;
    lead.save(state);
    state.put_count("iterations", result.iterations);
    save_history(result.history, "history.", state);
    last_path_ = folder_.next_path(lead.replica().step);
    write_checkpoint(last_path_, lead.replica().network(), lead.replica().problem.geometry(),
                     lead.settings(), state);
    folder_.adopt(last_path_);
  });
  last_path_ = from_rank_0(ranks, last_path_.string());
  last_iterations_ = result.iterations;
  return last_path_;
}

}  // namespace pinn::detail
