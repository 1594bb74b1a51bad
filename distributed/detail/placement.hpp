// Chooses the strategy, the devices and the backend. These functions only decide: they touch
// nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <pinn/distributed/runtime.hpp>

namespace pinn::detail {

/// `options`, with the environment's settings and the defaults filled in, and checked.
[[nodiscard]] RuntimeOptions with_environment(RuntimeOptions options);

/// What one process finds.
struct Situation {
  /// Started by an MPI launcher; 0 if there was none.
  int ranks = 0;
  int local_rank = 0;
  int gpus = 0;
  std::string why_no_gpu;
  /// One of several processes, but on its own.
  bool in_sweep = false;
  /// Whether the host has a GPU, even one that this process cannot use.
  bool has_card = false;
};

struct DeviceId {
  bool gpu = false;
  int index = 0;

  [[nodiscard]] std::string text() const;
  friend bool operator==(DeviceId, DeviceId) = default;
};

struct Placement {
  Strategy strategy = Strategy::one_device;
  std::string reason;
  /// This process's.
  std::vector<DeviceId> devices;
};

/// Throws `std::invalid_argument` for what is absent or contradictory.
[[nodiscard]] Placement place(const RuntimeOptions& options, const Situation& situation);

/// How the gradients travel.
enum class Link : std::uint8_t { none, memory, mpi, staged_mpi, nccl };

/// `uuids` has that of each replica's GPU, over all ranks, or an empty one for a CPU.
[[nodiscard]] Link choose_link(Backend backend, Strategy strategy,
                               const std::vector<std::string>& uuids);

/// Such as "over MPI".
[[nodiscard]] std::string_view route_of(Link link);
[[nodiscard]] std::string describe(const Placement& placement, Link link, int ranks, int threads);

}  // namespace pinn::detail
