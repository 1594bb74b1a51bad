// A kernel is a `Body`: a plain struct whose call operator does the work of one index, or of
// one thread of a block. The same body runs in a CUDA thread and in a loop on the host.
#pragma once

#include <cstdint>
#include <vector>

#include <c10/core/DeviceGuard.h>

#include <pinn/detail/launch_on_gpu.hpp>
#include <pinn/distributed/detail/gpu.hpp>

namespace pinn::detail {

/// Calls `body(i)` for each i under `count`, in any order. On a GPU it only queues the kernel.
template <class Body>
void launch(c10::Device device, std::int64_t count, const Body body) {
  if (device.is_cpu()) {
    for (std::int64_t i = 0; i < count; ++i) body(i);
    return;
  }
  const c10::DeviceGuard current(device);
#ifdef PINN_WITH_CUDA
  launch_on_gpu(body, count, current_stream());
#else
  launch_host_code(
      [body, count] {
        for (std::int64_t i = count - 1; i >= 0; --i) body(i);
      },
      current_stream());
#endif
}

/// Calls `body(block)` on each thread of each block of `grid`. On a GPU it only queues the kernel.
template <class Body>
void launch_blocks(c10::Device device, BlockGrid grid, const Body body) {
  if (device.is_cpu()) {
    std::vector<double> shared((grid.shared_bytes + sizeof(double) - 1) / sizeof(double));
    for (int i = 0; i < grid.blocks; ++i) body(ThreadBlock{.number = i, .shared = shared.data()});
    return;
  }
  const c10::DeviceGuard current(device);
#ifdef PINN_WITH_CUDA
  launch_blocks_on_gpu(body, grid, current_stream());
#else
  launch_host_blocks(body, grid, current_stream());
#endif
}

}  // namespace pinn::detail
