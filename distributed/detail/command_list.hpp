// Work for a device, written down once and run many times.
#pragma once

#include <functional>
#include <vector>

#include <pinn/distributed/detail/device_pool.hpp>
#include <pinn/distributed/detail/timeline.hpp>

namespace pinn::detail {

/// One piece of device work. A command owns the data it works on, and neither reads device memory
/// on the host nor depends on host values that change, so a CUDA graph of it has the same effect.
struct Command {
  Phase phase;
  std::function<void()> run;
};

using CommandList = std::vector<Command>;

void run(const CommandList& commands);

/// Runs one command list repeatedly: on a GPU as a CUDA graph, after two plain runs to warm up, and
/// with the host at most two runs ahead. NCCL needs all replicas to call `load` at the same points.
class GraphRunner {
 public:
  explicit GraphRunner(const DeviceContext& context) : context_(context) {}

  void load(CommandList commands);
  void launch();

 private:
  const DeviceContext& context_;
  CommandList commands_;
  int plain_runs_ = 0;
  std::function<void()> graph_;
  std::function<bool()> last_is_done_;
};

}  // namespace pinn::detail
