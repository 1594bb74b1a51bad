#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <pinn/distributed/runtime.hpp>

namespace pinn {

struct DeviceInfo {
  /// The id that `RuntimeOptions::devices` takes. GPUs are numbered within CUDA_VISIBLE_DEVICES.
  std::string id;
  std::string name;
  /// The device's total memory, in bytes.
  std::int64_t memory = 0;
  /// A GPU's UUID, which is the same in every process. It is empty for the CPU.
  std::string uuid;
};

/// The CPU, then each GPU that this process may use.
[[nodiscard]] std::vector<DeviceInfo> local_devices();

/// Returns lines that list each rank's host and devices, and the versions of the libraries. All
/// ranks must call it.
[[nodiscard]] std::string inventory(const Runtime& runtime);

}  // namespace pinn
