// Chooses the strategy, the devices and the backend. These functions only decide: they touch
// nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <pinn/distributed/runtime.hpp>

namespace pinn::detail {

/// Returns `options`, checked, with the environment's settings and the defaults filled in.
[[nodiscard]] RuntimeOptions with_environment(RuntimeOptions options);

/// The ranks and GPUs that one process finds at start-up.
struct Situation {
  /// The number of ranks that an MPI launcher started, or 0 if this process has joined no launch.
  int ranks = 0;
  int local_rank = 0;
  int gpus = 0;
  std::string why_no_gpu;
  /// Whether a launcher started this process, but it works on its own.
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
  /// The devices that this process works on.
  std::vector<DeviceId> devices;
};

/// Chooses the strategy and the devices. Throws `std::invalid_argument` if the options ask for
/// something absent, or contradict each other.
[[nodiscard]] Placement place(const RuntimeOptions& options, const Situation& situation);

/// How the gradients travel.
enum class Link : std::uint8_t { none, memory, mpi, staged_mpi, nccl };

/// Chooses the link. `uuids` has each replica's GPU UUID, over all ranks; a CPU's is empty.
[[nodiscard]] Link choose_link(Backend backend, Strategy strategy,
                               const std::vector<std::string>& uuids);

/// Returns a phrase that describes the link, such as "over MPI".
[[nodiscard]] std::string_view route_of(Link link);
[[nodiscard]] std::string describe(const Placement& placement, Link link, int ranks, int threads);

}  // namespace pinn::detail
