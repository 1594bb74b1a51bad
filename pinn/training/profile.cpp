#include <fmt/format.h>

#include <pinn/training/profile.hpp>

namespace pinn {

std::string Profile::report() const {
  if (replicas.empty()) return verdict + '\n';
  std::string text = fmt::format("{:<16}", "ms per step");
  for (const auto& [name, _] : replicas.front().phases) text += fmt::format("{:>10}", name);
  text += fmt::format("{:>10}{:>10}{:>13}\n", "total", "start-up", "peak memory");
  for (const ReplicaProfile& replica : replicas) {
    text += fmt::format("{:<16}", fmt::format("rank {} {}", replica.rank, replica.device));
    double total = 0;
    for (const auto& [_, seconds] : replica.phases) {
      text += fmt::format("{:10.3f}", 1e3 * seconds);
      total += seconds;
    }
    text += fmt::format("{:10.3f}{:8.2f} s{:10} MB", 1e3 * total, replica.startup_seconds,
                        replica.peak_memory / 1'000'000);
    if (replica.peak_gpu_memory > 0) {
      text += fmt::format(", {} MB on the GPU", replica.peak_gpu_memory / 1'000'000);
    }
    if (replica.bytes_to_neighbours > 0) {
      text += fmt::format(", {} bytes to neighbours", replica.bytes_to_neighbours);
    }
    text += '\n';
  }
  return text + verdict + '\n';
}

}  // namespace pinn
