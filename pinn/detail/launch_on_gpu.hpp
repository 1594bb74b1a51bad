#pragma once

#include <cstdint>

#include <pinn/detail/support/host_device.hpp>
#include <pinn/detail/support/thread_block.hpp>

namespace pinn::detail {

/// The threads of a launch. With more indices than threads, each takes several.
struct Grid {
  static constexpr int threads_per_block = 128;
  static constexpr std::int64_t most_blocks = 1 << 16;

  std::int64_t count;

  [[nodiscard]] PINN_HOST_DEVICE std::int64_t blocks() const {
    const std::int64_t needed = (count + threads_per_block - 1) / threads_per_block;
    return needed < most_blocks ? needed : most_blocks;
  }

  template <class Body>
  PINN_HOST_DEVICE void run_thread(const Body& body, std::int64_t block, int thread) const {
    const std::int64_t stride = blocks() * threads_per_block;
    for (std::int64_t i = block * threads_per_block + thread; i < count; i += stride) body(i);
  }
};

// These two queue `body` on `stream`, a `cudaStream_t`. kernels.cu defines them for the bodies that
// it lists.
template <class Body>
void launch_on_gpu(const Body& body, std::int64_t count, void* stream);
template <class Body>
void launch_blocks_on_gpu(const Body& body, BlockGrid grid, void* stream);

}  // namespace pinn::detail
