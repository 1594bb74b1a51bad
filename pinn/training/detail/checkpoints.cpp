#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/signals.hpp>
#include <pinn/io/detail/checkpoint_file.hpp>
#include <pinn/io/detail/model_file.hpp>
#include <pinn/training/detail/checkpoints.hpp>
#include <pinn/training/detail/history_arrays.hpp>
#include <pinn/training/detail/settings.hpp>

namespace pinn::detail {

void check_checkpoints(const Checkpoints& checkpoints) {
  if (checkpoints.every < 0) throw std::invalid_argument("checkpoints.every cannot be negative");
  if (checkpoints.directory.empty() && (checkpoints.every > 0 || checkpoints.resume)) {
    throw std::invalid_argument("checkpoints need a directory");
  }
}

void write_checkpoint(const std::filesystem::path& path, const Worker& worker, State state,
                      const TrainResult& result) {
  const Network network =
      worker.replica().whole_network(state.arrays.extract("parameters").mapped());
  state.put_count("iterations", result.iterations);
  save_history(result.history, "history.", state);
  write_checkpoint(path, network, worker.replica().problem.geometry(), worker.settings(), state);
}

State state_to_resume(const std::filesystem::path& path, const FNN& fnn, const Trainer* trainer) {
  if (open_model(path).text("format") != checkpoint_format.name) return {};
  const CheckpointReader file(path);
  State whole = file.state(fnn);
  if (trainer != nullptr) {
    const auto difference = difference_between(file.settings(), trainer->lead().settings());
    if (!difference) return whole;
    trainer->say(fmt::format("the optimiser starts afresh, since {} is of another run: {}",
                             path.string(), *difference));
  }
  State step;
  step.put_count("step", whole.count("step"));
  return step;
}

void take_over(Trainer& trainer, Trainer& earlier) {
  const State state = from_rank_0(trainer.ranks(), earlier.state());
  together(trainer.ranks(), [&] {
    trainer.each([&](Worker& worker) {
      worker.load(state);
      worker.reload_points();
    });
  });
}

Checkpointer::Checkpointer(Trainer& trainer, const std::filesystem::path& directory,
                           Resumption hooks)
    : trainer_(trainer), folder_(directory), notes_(trainer, std::move(hooks)) {
  together(trainer.ranks(), [&] {
    if (trainer.ranks().rank() == 0) folder_.prepare();
  });
}

std::vector<std::filesystem::path> Checkpointer::list() const {
  std::vector<std::filesystem::path> paths = folder_.list();
  if (paths.empty()) {
    trainer_.say(
        fmt::format("{} has no checkpoint, so training starts afresh", folder_.path().string()));
  }
  return paths;
}

std::filesystem::path Checkpointer::newest() {
  Communicator& ranks = trainer_.ranks();
  together(ranks, [&] {
    if (ranks.rank() != 0) return;
    const std::vector<std::filesystem::path> paths = list();
    if (!paths.empty()) last_path_ = paths.back();
  });
  return last_path_ = from_rank_0(ranks, last_path_.string());
}

void Checkpointer::adopt(const std::string& settings, const State& state) {
  if (const auto difference = difference_between(CheckpointReader(last_path_).settings(),
                                                 notes_.comparable(settings, state))) {
    throw std::invalid_argument(
        fmt::format("{} is of another run: {}", last_path_.string(), *difference));
  }
  if (state.arrays.contains("run.has_earlier")) folder_.adopt_the_one_before(last_path_);
  folder_.adopt(last_path_);
}

State Checkpointer::read_newest() {
  const std::vector<std::filesystem::path> paths = list();
  if (paths.empty()) return {};
  last_path_ = paths.back();
  try {
    const CheckpointReader file(last_path_);
    adopt(trainer_.lead().settings(), file.state());
    return file.state(trainer_.lead().replica().ownership->whole());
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
  if (state.arrays.empty()) {
    notes_.restore(state, result, {});
    return;
  }
  together(ranks, [&] {
    notes_.restore_loss_weights(state);
    result.iterations = result.resumed_at = last_iterations_ = state.count("iterations");
    load_history(state, "history.", result.history);
    trainer_.each([&](Worker& worker) { worker.load(state); });
  });
  last_path_ = from_rank_0(ranks, last_path_.string());
  const Replica& replica = trainer_.lead().replica();
  trainer_.say(fmt::format("resuming at step {} on {} points, from {}", replica.step,
                           replica.sampler.collocation().size, last_path_.string()));
  notes_.restore(state, result, last_path_);
}

std::filesystem::path Checkpointer::save(const TrainResult& result, const State& more) {
  if (result.iterations == last_iterations_) return last_path_;
  Communicator& ranks = trainer_.ranks();
  trainer_.each(&Worker::verify);
  State state = ranks.rank() == 0 || trainer_.is_model_parallel() ? trainer_.state() : State();
  state.arrays.insert(more.arrays.begin(), more.arrays.end());
  notes_.save(state);
  if (!last_path_.empty()) state.put_count("run.has_earlier", 1);
  together(ranks, [&] {
    if (ranks.rank() != 0) return;
    last_path_ = folder_.next_path(trainer_.lead().replica().step);
    write_checkpoint(last_path_, trainer_.lead(), state, result);
    folder_.adopt(last_path_);
  });
  last_path_ = from_rank_0(ranks, last_path_.string());
  last_iterations_ = result.iterations;
  return last_path_;
}

void Checkpointer::save_again(const TrainResult& result, const State& more) {
  last_iterations_ = -1;
  save(result, more);
}

void Checkpointer::leave_for(int signal, const TrainResult& result, const State& more) {
  const std::filesystem::path path = save(result, more);
  for (const std::string& number : gather_texts(trainer_.ranks(), std::to_string(signal))) {
    signal = std::max(signal, std::stoi(number));
  }
  throw Interrupted(
      fmt::format("stopped by {} at step {}; resume from {}", SignalWatch::name_of(signal),
                  trainer_.lead().replica().step, path.string()),
      signal);
}

}  // namespace pinn::detail
