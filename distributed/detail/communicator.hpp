#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <ATen/core/Tensor.h>

namespace pinn::detail {

/// What two neighbours hand each other. Either tensor may be empty.
struct HaloBuffer {
  int peer = 0;
  at::Tensor sent;
  at::Tensor received;
};

/// Waits for something that has been started. It must be called, once.
using Completion = std::function<void()>;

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
  /// Rank r has filled the bytes of `all` from `offsets[r]` to `offsets[r + 1]`, and gets the rest.
  virtual void allgather(const at::Tensor& all, std::span<const std::int64_t> offsets);
  /// Starts to send and receive, with one parcel at most for each peer, who has the matching one.
  /// All call it, even with none. Until it is complete, they leave the tensors alone and make no
  /// other call.
  [[nodiscard]] virtual Completion exchange(std::vector<HaloBuffer> halos) = 0;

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
