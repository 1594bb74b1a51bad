#pragma once

#include <memory>
#include <string>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/detail/cores.hpp>

namespace pinn::detail {

/// The processes of a job.
struct Launch {
  std::shared_ptr<Communicator> ranks;
  /// This process's number among the ranks on its host.
  int local_rank = 0;
  Neighbours neighbours;
};

/// Whether an MPI launcher started this process, or the program has initialised MPI itself.
[[nodiscard]] bool launched_by_mpi();
/// Joins all ranks of the launch. Initialises MPI if nobody has, and then finalises it at exit. All
/// launches of a process share one timeout, which the latest call sets.
[[nodiscard]] Launch mpi_launch(double timeout);
/// Returns a launch of this process alone, with any local rank that a launcher has given it.
[[nodiscard]] Launch lone_launch();

[[nodiscard]] std::string mpi_version();

}  // namespace pinn::detail
