// All that needs the CUDA toolkit, apart from the kernels. gpu_cuda.cpp implements it, or
// gpu_none.cpp in a build without CUDA.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <pinn/distributed/detail/nccl.hpp>
#include <pinn/distributed/devices.hpp>

namespace pinn::detail {

struct Gpus {
  std::vector<DeviceInfo> devices;
  std::string why_none;
};

/// Those that this process may use.
[[nodiscard]] const Gpus& gpus();
/// Of CUDA and NCCL.
[[nodiscard]] std::string gpu_versions();
void start_gpus(bool tf32);

// The rest act on the calling thread's current GPU.

/// A `cudaStream_t`.
[[nodiscard]] void* current_stream();
/// What a build without CUDA has in place of its kernels. Only the tests' simulation can run one.
void launch_host_code(const std::function<void()>& kernel, void* stream);
/// Returns a test of whether all work that has been queued so far is done.
[[nodiscard]] std::function<bool()> mark_queue();
/// Records what `work` queues as a CUDA graph, without running it. Returns what launches the graph.
/// It first waits for the device, with no timeout.
[[nodiscard]] std::function<void()> capture(const std::function<void()>& work);
/// Of tensors, in bytes.
[[nodiscard]] std::int64_t peak_gpu_memory();
[[nodiscard]] std::unique_ptr<NcclCalls> real_nccl();

}  // namespace pinn::detail
