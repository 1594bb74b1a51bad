#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <ATen/core/Tensor.h>

namespace pinn::detail {

/// The tensors that this rank sends to and receives from one neighbour. Either may be empty.
struct HaloBuffer {
  int peer = 0;
  at::Tensor sent;
  at::Tensor received;
};

/// A function that waits for a started operation to finish. It must be called exactly once.
using Completion = std::function<void()>;

/// Communication among the ranks or the replicas of a job. Each makes the same calls in the same
/// order, on contiguous tensors. Waiting past the timeout ends the job. On a GPU, a call may return
/// once its work is queued.
class Communicator {
 public:
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  /// Sums a float32 or float64 tensor over the ranks, in place. All ranks get the same bits.
  virtual void allreduce(const at::Tensor& values) = 0;
  virtual void broadcast(const at::Tensor& values, int root) = 0;
  /// Gathers in place: rank r supplies the entries of `all` from `offsets[r]` to `offsets[r + 1]`,
  /// and receives the rest.
  virtual void allgather(const at::Tensor& all, std::span<const std::int64_t> offsets);
  /// Starts a halo exchange, with at most one buffer for each peer, which must pass the matching
  /// one. All ranks call it, even with no buffers. Until it completes, they must leave the tensors
  /// alone and make no other call.
  [[nodiscard]] virtual Completion exchange(std::vector<HaloBuffer> halos) = 0;

  /// Whether this communicator's calls can be captured in a CUDA graph.
  [[nodiscard]] virtual bool capturable() const { return false; }
  /// Polls until `done` returns true, where `done` depends on work that has been queued.
  virtual void await(const std::function<bool()>& done);
};

/// Returns a communicator whose only rank is this replica.
[[nodiscard]] std::shared_ptr<Communicator> single_communicator();

/// Returns a communicator for each of `size` threads of this process, for tensors in host memory.
[[nodiscard]] std::vector<std::shared_ptr<Communicator>> thread_communicators(int size,
                                                                              double timeout);

/// Wraps `hosts` to take tensors on any device, by copying them to the host and back.
[[nodiscard]] std::shared_ptr<Communicator> staged_communicator(
    std::shared_ptr<Communicator> hosts);

}  // namespace pinn::detail
