#pragma once

#include <memory>
#include <string>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/detail/cores.hpp>

namespace pinn::detail {

/// The processes of a job.
struct Launch {
  std::shared_ptr<Communicator> ranks;
  /// This one's number among those of its host.
  int local_rank = 0;
  Neighbours neighbours;
};

/// Whether an MPI launcher started this process, or the program has initialised MPI itself.
[[nodiscard]] bool launched_by_mpi();
/// All ranks of the launch. Initialises MPI if nobody has, and then finalises it at exit. They
/// share one timeout, which is that of the last call.
[[nodiscard]] Launch mpi_launch(double timeout);
/// This process alone, wherever a launcher has put it.
[[nodiscard]] Launch lone_launch();

[[nodiscard]] std::string mpi_version();

}  // namespace pinn::detail
