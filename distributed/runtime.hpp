#pragma once

#include <cstdint>
#include <memory>

namespace pinn {

namespace detail {
class Communicator;
}

/// Who works on a model.
enum class Ranks : std::uint8_t {
  /// Every rank that `mpirun` started, or this process if it was started plainly.
  all,
  /// This process, even under `mpirun`: for a sweep with one model per rank.
  alone
};

struct RuntimeOptions {
  /// Threads of each rank, LibTorch's too. 0 takes `OMP_NUM_THREADS` if it is set, and otherwise
  /// divides each host's cores among its ranks.
  int threads = 0;
  Ranks ranks = Ranks::all;
};

/// The ranks and threads that a model runs on. Copies refer to the same ranks. Under `mpirun`,
/// every rank must make one.
class Runtime {
 public:
  explicit Runtime(const RuntimeOptions& options = {});

  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  [[nodiscard]] int threads() const { return threads_; }

  /// Not part of the stable interface.
  [[nodiscard]] detail::Communicator& communicator() const { return *communicator_; }

 private:
  std::shared_ptr<detail::Communicator> communicator_;
  int threads_;
};

}  // namespace pinn
