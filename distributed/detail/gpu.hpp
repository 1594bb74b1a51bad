// All that needs the CUDA toolkit, apart from the kernels. gpu_cuda.cpp implements it, or
// gpu_none.cpp in a build without CUDA.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <pinn/detail/support/thread_block.hpp>
#include <pinn/distributed/detail/nccl.hpp>
#include <pinn/distributed/devices.hpp>

namespace pinn::detail {

struct Gpus {
  std::vector<DeviceInfo> devices;
  std::string why_none;
};

struct GpuLimits {
  int processors = 1;
  /// The most shared memory that a block can have.
  std::size_t shared_bytes = 0;
};

/// Returns the GPUs that this process may use, or the reason why there are none.
[[nodiscard]] const Gpus& gpus();
/// Returns the versions of CUDA and NCCL, as text.
[[nodiscard]] std::string gpu_versions();
void start_gpus(bool tf32);

// The functions below act on the calling thread's current GPU.

/// Returns the current stream, a `cudaStream_t`.
[[nodiscard]] void* current_stream();
[[nodiscard]] GpuLimits gpu_limits();
/// These two stand in for launches in a build without CUDA. Only the tests' simulation has them.
void launch_host_code(const std::function<void()>& kernel, void* stream);
void launch_host_blocks(const std::function<void(const ThreadBlock&)>& kernel, BlockGrid grid,
                        void* stream);
/// Returns a test of whether all work that has been queued so far is done.
[[nodiscard]] std::function<bool()> mark_queue();
/// Waits for the device, with no timeout, and then records what `work` queues as a CUDA graph,
/// without running it. Returns a function that launches the graph.
[[nodiscard]] std::function<void()> capture(const std::function<void()>& work);
/// Returns the least time that the work queued by `work` takes in a few runs, as a graph or not. It
/// waits for the device with no timeout.
[[nodiscard]] double seconds_on_gpu(const std::function<void()>& work, bool as_graph);
/// Returns the peak GPU memory allocated to tensors, in bytes.
[[nodiscard]] std::int64_t peak_gpu_memory();
[[nodiscard]] std::unique_ptr<NcclCalls> real_nccl();

}  // namespace pinn::detail
