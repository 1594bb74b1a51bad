// The library's gpu.hpp on the simulation. The linker takes it in place of gpu_none.cpp.
#include <cstdlib>
#include <mutex>
#include <string>

#include <pinn/distributed/detail/gpu.hpp>

#include "blocks.hpp"
#include "memory.hpp"
#include "queue.hpp"

namespace pinn::detail {
namespace {

/// A stream is known by its address here.
std::array<char, simulated::most_devices> streams{};

Gpus find_gpus() {
  const char* wanted = std::getenv("PINN_SIMULATED_GPUS");
  Gpus found{.why_none = "PINN_SIMULATED_GPUS is 0"};
  for (int index = 0; index < (wanted != nullptr ? std::stoi(wanted) : 1); ++index) {
    found.devices.push_back({.id = "cuda:" + std::to_string(index),
                             .name = "a simulation",
                             .memory = simulated::device_bytes,
                             .uuid = "GPU-" + std::to_string(index)});
  }
  return found;
}

}  // namespace

const Gpus& gpus() {
  static const Gpus found = find_gpus();
  return found;
}

std::string gpu_versions() { return "simulated CUDA, simulated NCCL"; }

void start_gpus(bool /*tf32*/) {}

void* current_stream() { return &streams.at(simulated::current_device()); }

std::function<bool()> mark_queue() { return simulated::mark(simulated::current_device()); }

std::function<void()> capture(const std::function<void()>& work) {
  return simulated::capture(work);
}

std::int64_t peak_gpu_memory() { return simulated::usage_of(simulated::current_device()).peak; }

void launch_host_code(const std::function<void()>& kernel, void* stream) {
  if (std::getenv("PINN_SIMULATED_NO_KERNELS") != nullptr) {
    throw std::runtime_error("a CUDA kernel did not start: no kernel image is available");
  }
  const auto device = static_cast<int>(static_cast<char*>(stream) - streams.data());
  simulated::launch(device, [=] {
    const simulated::KernelAccess access(device);
    kernel();
  });
}

void launch_host_blocks(const std::function<void(const ThreadBlock&)>& kernel, BlockGrid grid,
                        void* stream) {
  TORCH_CHECK(grid.blocks > 0 && grid.shared_bytes <= gpu_limits().shared_bytes,
              "a CUDA kernel did not start: invalid configuration argument");
  launch_host_code([=] { simulated::run_blocks(kernel, grid); }, stream);
}

/// These are an A100's limits.
GpuLimits gpu_limits() { return {.processors = 108, .shared_bytes = 163 << 10}; }

/// The simulation has no time. It charges for each launch, and for each block as a test wishes.
double seconds_on_gpu(const std::function<void()>& work, bool /*as_graph*/) {
  const auto bill = [] {
    const simulated::Counts counts = simulated::counts();
    return 3e-6 * static_cast<double>(counts.launches) +
           simulated::block_rules().seconds * static_cast<double>(counts.blocks);
  };
  // One replica at a time may read the counts, which are those of all devices.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const double before = bill();
  work();
  return bill() - before;
}

}  // namespace pinn::detail
