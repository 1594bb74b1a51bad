#include <algorithm>
#include <array>
#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <torch/version.h>
#include <unistd.h>

#include <pinn/detail/support/names.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/cores.hpp>
#include <pinn/distributed/detail/gpu.hpp>
#include <pinn/distributed/detail/mpi.hpp>
#include <pinn/distributed/devices.hpp>

namespace pinn {
namespace {

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "processor";
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string entry_of(const Runtime& runtime) {
  std::string text = fmt::format("rank {} on {} uses {}\n", runtime.rank(), host_name(),
                                 fmt::join(runtime.devices(), ", "));
  for (const DeviceInfo& device : local_devices()) {
    text += fmt::format("  {:<8}{}, {:.1f} GiB{}{}\n", device.id, device.name,
                        static_cast<double>(device.memory) / (1 << 30),
                        device.uuid.empty() ? "" : ", ", device.uuid);
  }
  if (const detail::Gpus& gpus = detail::gpus(); gpus.devices.empty()) {
    text += fmt::format("  no GPU: {}\n", gpus.why_none);
  }
  return text;
}

}  // namespace

std::vector<DeviceInfo> local_devices() {
  std::vector<DeviceInfo> devices = detail::gpus().devices;
  const std::string cores = detail::counted(detail::usable_cores().count, "core");
  devices.insert(devices.begin(), {.id = "cpu:0",
                                   .name = fmt::format("{}, {}", processor_name(), cores),
                                   .memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)});
  return devices;
}

std::string inventory(const Runtime& runtime) {
  return fmt::format("{}\n{}pinn {}, LibTorch {}, {}, {}", runtime.description(),
                     fmt::join(detail::gather_texts(runtime.communicator(), entry_of(runtime)), ""),
                     PINN_VERSION, TORCH_VERSION, detail::mpi_version(), detail::gpu_versions());
}

}  // namespace pinn
