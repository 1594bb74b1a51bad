#include <algorithm>

#include <fmt/format.h>

#include <pinn/detail/support/refusal.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/io/detail/checkpoint_file.hpp>
#include <pinn/training/detail/history_arrays.hpp>
#include <pinn/training/detail/settings.hpp>
#include <pinn/training/detail/solve/resume.hpp>

namespace pinn::detail {
namespace {

void require_same_problem(const std::filesystem::path& path, const Worker& worker) {
  std::string settings = worker.problem_settings();
  // The first line has the layers.
  if (worker.replica().may_grow) settings.erase(0, settings.find('\n') + 1);
  if (const auto difference = difference_between(CheckpointReader(path).settings(), settings)) {
    throw refusal("{} is of another run: {}", path.string(), *difference);
  }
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
  if (path.empty()) return {};
  Trainer& trainer = model.trainer();
  Communicator& ranks = trainer.ranks();
  together(ranks, [&] {
    if (ranks.rank() == 0) require_same_problem(path, trainer.lead());
  });
  model.restore(path);
  State state;
  together(ranks, [&] {
    if (ranks.rank() != 0) return;
    state = CheckpointReader(path).state(trainer.lead().replica().territory->whole());
  });
  state = from_rank_0(ranks, state);
  together(ranks, [&] {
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
  if (!state.arrays.contains("solve.stage")) return {};
  return Position{state.count("solve.stage"), state.count("solve.stage_began"),
                  static_cast<int>(state.count("solve.first_layer"))};
}

}  // namespace pinn::detail
