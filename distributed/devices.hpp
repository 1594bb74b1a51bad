#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <pinn/distributed/runtime.hpp>

namespace pinn {

struct DeviceInfo {
  /// As `RuntimeOptions::devices` takes it. GPUs are numbered within CUDA_VISIBLE_DEVICES.
  std::string id;
  std::string name;
  /// In bytes.
  std::int64_t memory = 0;
  /// A GPU's, which is the same in every process. Empty for the CPU.
  std::string uuid;
};

/// The CPU, then each GPU that this process may use.
[[nodiscard]] std::vector<DeviceInfo> local_devices();

/// Collective. Lines that list each rank's host and devices, and the versions of the libraries.
[[nodiscard]] std::string inventory(const Runtime& runtime);

}  // namespace pinn
