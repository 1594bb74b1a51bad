#pragma once

#include <cstddef>
#include <functional>

#include <pinn/detail/support/host_device.hpp>

namespace pinn::detail {

/// The size of a launch whose threads work together in blocks.
struct BlockGrid {
  static constexpr int threads = 256;
  /// The number of blocks that a multiprocessor has the registers for.
  static constexpr int blocks_per_processor = 2;

  int blocks = 1;
  std::size_t shared_bytes = 0;
};

/// What a thread knows of its block. A kernel must give the same result for any number of threads,
/// and a CPU runs it with one.
struct ThreadBlock {
  int number = 0;
  int thread = 0;
  int threads = 1;
  /// The memory that the block's threads share. It starts with arbitrary contents.
  void* shared = nullptr;
  /// The barrier of threads that stand in for a GPU's, or null.
  const std::function<void()>* barrier = nullptr;

  /// Calls `work(i)` for this thread's share of the indices under `count`.
  template <class Work>
  PINN_HOST_DEVICE void share(int count, const Work& work) const {
    for (int i = thread; i < count; i += threads) work(i);
  }

  /// Waits until all threads of the block have come this far.
  PINN_HOST_DEVICE void synchronize() const {
#ifdef __CUDA_ARCH__
    __syncthreads();
#else
    if (barrier != nullptr) (*barrier)();
#endif
  }
};

}  // namespace pinn::detail
