#pragma once

#include <memory>

#include <ATen/core/Tensor.h>

namespace pinn::detail {

/// The ranks of a job. Every rank makes the same calls in the same order, on contiguous tensors.
class Communicator {
 public:
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// This rank's share of its host's cores.
  [[nodiscard]] virtual int cores() const = 0;

  /// Sums a float32 or float64 tensor over the ranks, in place. All get the same bits.
  virtual void allreduce(const at::Tensor& values) = 0;
  virtual void broadcast(const at::Tensor& values, int root) = 0;
};

/// This process alone.
[[nodiscard]] std::shared_ptr<Communicator> single_communicator();

/// Whether an MPI launcher started this process, or the program has initialised MPI itself.
[[nodiscard]] bool launched_by_mpi();
/// All ranks of the launch. Initialises MPI if nobody has, and then finalises it at exit.
[[nodiscard]] std::shared_ptr<Communicator> mpi_communicator();

}  // namespace pinn::detail
