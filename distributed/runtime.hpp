#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace pinn {

namespace detail {
class Communicator;
class DevicePool;
}  // namespace detail

/// The processes that work on a model.
enum class Ranks : std::uint8_t {
  /// Every rank that `mpirun` started, or this process if it was started plainly.
  all,
  /// This process, even under `mpirun`: for a sweep with one model per rank. PINN_STRATEGY and
  /// PINN_BACKEND are then not read.
  alone
};

/// How the work is spread. Each device holds a replica of the model.
enum class Strategy : std::uint8_t {
  /// `multi_worker` on several ranks, else `mirrored` on several devices, else `one_device`.
  automatic,
  one_device,
  /// One process, with a thread for each device.
  mirrored,
  /// MPI ranks on one or many hosts, each with one device.
  multi_worker
};

/// The library that sums the gradients of the replicas.
enum class Backend : std::uint8_t {
  /// NCCL if each replica has a GPU of its own, else MPI between ranks or memory between threads.
  automatic,
  nccl,
  mpi
};

/// Returns the strategy called "auto", "one-device", "mirrored" or "multi-worker".
[[nodiscard]] Strategy strategy_named(std::string_view name);
[[nodiscard]] std::string_view name_of(Strategy strategy);
/// Returns the backend called "auto", "nccl" or "mpi".
[[nodiscard]] Backend backend_named(std::string_view name);

/// Whether an MPI launcher started this process, or the program has initialised MPI itself.
[[nodiscard]] bool under_mpi();

/// Where a field is left at its default, the environment variable in brackets is read.
struct RuntimeOptions {
  /// The number of threads for each replica, which also sets LibTorch's. By default, a host's cores
  /// are divided among its replicas. [OMP_NUM_THREADS]
  int threads = 0;
  Ranks ranks = Ranks::all;
  /// How the work is spread over devices and ranks. [PINN_STRATEGY]
  Strategy strategy = Strategy::automatic;
  /// The library that sums the gradients. [PINN_BACKEND]
  Backend backend = Backend::automatic;
  /// The devices that may be used on each host: a kind ("cuda", "cpu"), a list ("cuda:0,cuda:2",
  /// "cpu:0,cpu:1") or a count ("2"). CPU devices are logical, up to 256. By default all GPUs, or
  /// the CPU if there is none. [PINN_DEVICES]
  std::string devices;
  /// Seconds to wait for another replica before the job is ended; 600 by default. [PINN_TIMEOUT]
  double timeout = 0;
  /// Whether float32 products on a GPU may round their factors to 10 bits. The setting applies to
  /// the whole process.
  bool tf32 = false;
};

/// The ranks, devices and threads that a model runs on. Copies refer to the same ones. Under
/// `mpirun`, every rank must make one. Asking for what is absent throws on all ranks.
class Runtime {
 public:
  explicit Runtime(const RuntimeOptions& options = {});

  /// The number of this process among the ranks. A rank is a process, and may have several devices.
  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  /// The number of devices at work, over all ranks.
  [[nodiscard]] int replicas() const;
  /// The number of threads that each replica uses.
  [[nodiscard]] int threads() const;
  /// The strategy that was chosen, which is never `automatic`.
  [[nodiscard]] Strategy strategy() const;
  /// The devices that this rank works on, such as "cuda:1".
  [[nodiscard]] std::vector<std::string> devices() const;
  /// One line that says what was chosen, and why.
  [[nodiscard]] std::string description() const;

  // These two collectives carry arbitrary bytes. All ranks must call them.

  /// Returns rank 0's `bytes` on every rank. The other ranks' arguments are ignored.
  [[nodiscard]] std::string broadcast(std::string bytes) const;
  /// Returns every rank's `bytes`, in rank order.
  [[nodiscard]] std::vector<std::string> gather(const std::string& bytes) const;

  // Not part of the stable interface.
  explicit Runtime(std::shared_ptr<detail::DevicePool> pool);
  [[nodiscard]] detail::DevicePool& pool() const { return *pool_; }
  /// The communicator between the ranks.
  [[nodiscard]] detail::Communicator& communicator() const;

 private:
  std::shared_ptr<detail::DevicePool> pool_;
};

}  // namespace pinn
