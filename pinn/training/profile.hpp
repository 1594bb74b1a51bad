#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace pinn {

struct ReplicaProfile {
  int rank = 0;
  std::string device;
  /// Mean seconds of a step in "sampling", "recording", "forward", "backward", "waiting",
  /// "allreduce", "update", "copies" and "other".
  std::vector<std::pair<std::string, double>> phases;
  /// The time from the start of the process to the first step.
  double startup_seconds = 0;
  /// The peak memory of the process, and of the tensors on its GPU, in bytes.
  std::int64_t peak_memory = 0;
  std::int64_t peak_gpu_memory = 0;
  /// The bytes that the replica sends to its neighbours for each gradient of a decomposed network.
  std::int64_t bytes_to_neighbours = 0;
};

/// Where the steps of one call of `train` spent their time.
struct Profile {
  std::vector<ReplicaProfile> replicas;
  /// The most that twice the replicas could gain on the same points, by timing half a shard.
  double speedup_of_doubling = 1;
  /// Whether more ranks can help, in plain words.
  std::string verdict;
  /// The first steps, as JSON in Chrome's trace format.
  std::string trace;

  /// Returns a table with a row for each replica, followed by the verdict.
  [[nodiscard]] std::string report() const;
};

}  // namespace pinn
