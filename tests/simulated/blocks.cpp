#include <algorithm>
#include <barrier>
#include <thread>
#include <utility>
#include <vector>

#include <c10/util/Exception.h>

#include "blocks.hpp"
#include "queue.hpp"

namespace simulated {

BlockRules& block_rules() {
  static BlockRules rules;
  return rules;
}

void run_blocks(const std::function<void(const pinn::detail::ThreadBlock&)>& kernel,
                pinn::detail::BlockGrid grid) {
  constexpr std::size_t guard_bytes = 1024;
  constexpr std::byte part_of_nan{0xff};
  const BlockRules rules = block_rules();
  count(&Counts::blocks, grid.blocks);
  std::vector shared(grid.shared_bytes + guard_bytes, part_of_nan);
  const auto end = shared.begin() + static_cast<std::ptrdiff_t>(grid.shared_bytes);

  std::barrier within(rules.threads);
  std::barrier between(rules.threads,
                       [&]() noexcept { std::fill(shared.begin(), end, part_of_nan); });
  const std::function<void()> wait = [&] { within.arrive_and_wait(); };
  const auto run_thread = [&](int thread) {
    for (int block = grid.blocks - 1; block >= 0; --block) {
      kernel({block, thread, rules.threads, shared.data(),
              rules.has_barriers && rules.threads > 1 ? &wait : nullptr});
      between.arrive_and_wait();
    }
  };
  std::vector<std::jthread> others;
  for (int thread = 1; thread < rules.threads; ++thread) others.emplace_back(run_thread, thread);
  run_thread(0);
  TORCH_CHECK(std::cmp_equal(std::count(end, shared.end(), part_of_nan), guard_bytes),
              "CUDA error: a block wrote past the end of its shared memory");
}

}  // namespace simulated
