// The thread blocks of the simulated GPUs.
#pragma once

#include <functional>

#include <pinn/detail/support/thread_block.hpp>

namespace simulated {

struct BlockRules {
  /// The host's threads that run a block together. One is the quickest, but misses no barrier.
  int threads = 1;
  bool has_barriers = true;
  /// What a block adds to the time of a launch.
  double seconds = 0;
};

/// The rules for later launches, which a test may change.
[[nodiscard]] BlockRules& block_rules();

/// Runs the blocks from the last to the first. Each finds its shared memory full of NaN, and must
/// not write past its end.
void run_blocks(const std::function<void(const pinn::detail::ThreadBlock&)>& kernel,
                pinn::detail::BlockGrid grid);

}  // namespace simulated
