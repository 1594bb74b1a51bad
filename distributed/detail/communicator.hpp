#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <ATen/core/Tensor.h>

namespace pinn::detail {

/// The ranks or the replicas of a job. Each makes the same calls in the same order, on contiguous
/// tensors. One that waits past the timeout ends the job. On a GPU, a call may only queue its work.
class Communicator {
 public:
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// Sums a float32 or float64 tensor over the ranks, in place. All get the same bits.
  virtual void allreduce(const at::Tensor& values) = 0;
  virtual void broadcast(const at::Tensor& values, int root) = 0;

  /// Whether its calls can be part of a CUDA graph.
  [[nodiscard]] virtual bool capturable() const { return false; }
  /// Polls until `done`, which depends on the work that has been queued.
  virtual void await(const std::function<bool()>& done);
};

/// This replica alone.
[[nodiscard]] std::shared_ptr<Communicator> single_communicator();

/// One for each of `size` threads of this process, for tensors in its memory.
[[nodiscard]] std::vector<std::shared_ptr<Communicator>> thread_communicators(int size,
                                                                              double timeout);

/// For tensors on any device, which it copies to the host and back.
[[nodiscard]] std::shared_ptr<Communicator> staged_communicator(
    std::shared_ptr<Communicator> hosts);

}  // namespace pinn::detail
