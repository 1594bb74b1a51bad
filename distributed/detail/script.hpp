// Work for a device, written down once and run many times.
#pragma once

#include <functional>
#include <vector>

#include <pinn/distributed/detail/team.hpp>
#include <pinn/distributed/detail/timeline.hpp>

namespace pinn::detail {

/// It owns what it works on, and neither reads the device's memory on the host nor depends on host
/// values that change. So a CUDA graph of it does the same as running it.
struct Action {
  Phase phase;
  std::function<void()> run;
};

using Script = std::vector<Action>;

void run(const Script& script);

/// Runs one script again and again: on a GPU as a CUDA graph, after two plain runs to warm up, and
/// with the host at most two runs ahead. NCCL needs all replicas to load at the same times.
class Player {
 public:
  explicit Player(const Member& member) : member_(member) {}

  void load(Script script);
  void play();

 private:
  const Member& member_;
  Script script_;
  int plain_runs_ = 0;
  std::function<void()> graph_;
  std::function<bool()> last_is_done_;
};

}  // namespace pinn::detail
