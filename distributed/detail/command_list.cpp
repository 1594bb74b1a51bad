#include <utility>

#include <pinn/distributed/detail/command_list.hpp>
#include <pinn/distributed/detail/gpu.hpp>

namespace pinn::detail {

void run(const CommandList& commands) {
  for (const Command& command : commands) timed(command.phase, command.run);
}

void GraphRunner::load(CommandList commands) {
  if (graph_) context_.synchronize();
  graph_ = nullptr;
  commands_ = std::move(commands);
  plain_runs_ = 0;
}

void GraphRunner::launch() {
  // A graph cannot be timed in parts.
  const bool as_graph =
      context_.device.is_cuda() && context_.peers->capturable() && Timeline::current() == nullptr;
  if (as_graph && plain_runs_ == 2) {
    if (!graph_) {
      context_.synchronize();
      graph_ = capture([&] { run(commands_); });
    }
    graph_();
  } else {
    run(commands_);
    if (as_graph) ++plain_runs_;
  }
  if (const auto earlier = std::exchange(last_is_done_, context_.mark())) {
    context_.peers->await(earlier);
  }
}

}  // namespace pinn::detail
