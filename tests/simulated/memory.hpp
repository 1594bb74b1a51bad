// The memory of the simulated GPUs. The host faults on a device's addresses, so the simulation
// works on a second mapping of the same pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <ATen/core/Tensor.h>

namespace simulated {

constexpr int most_devices = 2;
constexpr std::size_t device_bytes = std::size_t{4} << 30;

/// The current device of the calling thread.
[[nodiscard]] int& current_device();
/// Returns the device that owns `address`, or -1 for an address of the host.
[[nodiscard]] int device_of(const void* address);
/// Where the simulation reads and writes what a device has at `address`.
[[nodiscard]] void* behind(const void* address);
/// A CPU tensor on the same numbers. Like a kernel's pointer, it does not keep them alive.
[[nodiscard]] at::Tensor behind(const at::Tensor& tensor);

/// While this guard lives, a device's own addresses work, for a kernel that holds them.
class KernelAccess {
 public:
  explicit KernelAccess(int device);
  ~KernelAccess();
  KernelAccess(const KernelAccess&) = delete;
  KernelAccess& operator=(const KernelAccess&) = delete;

 private:
  int device_;
};

/// The blocks that a graph has allocated. Nothing else gets them while it lives, even once freed.
class Pool;
[[nodiscard]] std::shared_ptr<Pool> new_pool();
/// The pool from which the calling thread allocates. Null means the device's common pool.
[[nodiscard]] std::shared_ptr<Pool>& current_pool();

/// The current device's allocator. A block holds NaN when it is new, and again once it is freed.
[[nodiscard]] c10::Allocator& device_allocator();
[[nodiscard]] c10::Allocator& pinned_allocator();

struct Usage {
  /// The bytes held by tensors and by graphs.
  std::int64_t bytes = 0;
  std::int64_t peak = 0;
};

[[nodiscard]] Usage usage_of(int device);

}  // namespace simulated
