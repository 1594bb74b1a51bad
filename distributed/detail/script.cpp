#include <utility>

#include <pinn/distributed/detail/gpu.hpp>
#include <pinn/distributed/detail/script.hpp>

namespace pinn::detail {

void run(const Script& script) {
  for (const Action& action : script) timed(action.phase, action.run);
}

void Player::load(Script script) {
  if (graph_) member_.synchronize();
  graph_ = nullptr;
  script_ = std::move(script);
  plain_runs_ = 0;
}

void Player::play() {
  // A graph cannot be timed in parts.
  const bool as_graph =
      member_.device.is_cuda() && member_.peers->capturable() && Timeline::current() == nullptr;
  if (as_graph && plain_runs_ == 2) {
    if (!graph_) {
      member_.synchronize();
      graph_ = capture([&] { run(script_); });
    }
    graph_();
  } else {
    run(script_);
    if (as_graph) ++plain_runs_;
  }
  if (const auto earlier = std::exchange(last_is_done_, member_.mark())) {
    member_.peers->await(earlier);
  }
}

}  // namespace pinn::detail
