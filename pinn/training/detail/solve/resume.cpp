#include <algorithm>

#include <fmt/format.h>

#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/checkpoint_file.hpp>
#include <pinn/training/detail/history_arrays.hpp>
#include <pinn/training/detail/solve/resume.hpp>

namespace pinn::detail {
namespace {

std::string lasting_settings(const Worker& worker) {
  std::string settings = worker.problem_settings();
  // The first line has the layers.
  if (worker.replica().may_grow) settings.erase(0, settings.find('\n') + 1);
  return settings;
}

}  // namespace

State Position::state() const {
  State state;
  state.put_count("solve.stage", stage);
  state.put_count("solve.stage_began", stage_began);
  state.put_count("solve.first_layer", detail);
  return state;
}

std::optional<Position> resume_solving(Model& model, Checkpointer& checkpoints,
                                       TrainResult& result) {
  const std::filesystem::path path = checkpoints.newest();
  State state;
  if (path.empty()) {
    checkpoints.notes().restore(state, result, path);
    return {};
  }
  Trainer& trainer = model.trainer();
  Communicator& ranks = trainer.ranks();
  together(ranks, [&] {
    if (ranks.rank() != 0) return;
    state = CheckpointReader(path).state();
    checkpoints.adopt(lasting_settings(trainer.lead()), state);
  });
  model.restore(path);
  state = from_rank_0(ranks, state);
  together(ranks, [&] {
    checkpoints.notes().restore_loss_weights(state);
    result.iterations = result.resumed_at = state.count("iterations");
    load_history(state, "history.", result.history);
    trainer.each([&](Worker& worker) {
      worker.replica().step = state.count("step");
      worker.replica().sampler.load(state);
      worker.follow_step();
      worker.reload_points();
    });
  });
  trainer.say(fmt::format("resuming at step {}, from {}", model.step(), path.string()));
  checkpoints.notes().restore(state, result, path);
  if (!state.arrays.contains("solve.stage")) return {};
  return Position{state.count("solve.stage"), state.count("solve.stage_began"),
                  static_cast<int>(state.count("solve.first_layer"))};
}

}  // namespace pinn::detail
