#pragma once

#include <cstdint>
#include <exception>
#include <optional>

#include <pinn/distributed/detail/command_list.hpp>
#include <pinn/optim/optimizer.hpp>
#include <pinn/tensor.hpp>
#include <pinn/training/detail/replica.hpp>

namespace pinn::detail {

/// What one replica has to tell the others, apart from its losses and gradient.
struct ControlFlags {
  bool stop = false;
  bool signalled = false;
  bool timed_out = false;
  bool resampled_interior = false;
  bool resampled_boundary = false;
  /// Whether the replica's command lists differ from those that it ran last.
  bool new_commands = false;
  std::exception_ptr failure;
  /// Why the optimiser took no step. All replicas find that for themselves.
  std::optional<Stop> finished;

  [[nodiscard]] bool ends_training() const { return stop || signalled || timed_out || finished; }
};

/// A step's one allreduce, and the buffer that it sums: the gradient, the losses, then the control
/// flags. In a model-parallel run it sums only the part of the gradient that all replicas share,
/// but if any part is not finite, the gradient becomes non-finite on every replica.
///
/// A host that queues work for a GPU cannot wait for that sum. Its control flags go from host to
/// host ahead of the step, and the sum is part of the step's command list.
class Exchange {
 public:
  Exchange(const Replica& replica, std::int64_t terms);

  /// Views of the buffer. The terms add to them after `clear`, and they hold the totals after the
  /// sum.
  [[nodiscard]] const Tensor& gradient() const { return gradient_; }
  [[nodiscard]] const Tensor& losses() const { return losses_; }
  void clear() const { buffer_.zero_(); }

  /// Collective. Returns the combined control flags of all replicas. Throws on all if one has
  /// failed, or if only some have resampled.
  [[nodiscard]] ControlFlags share(const ControlFlags& mine) const;
  /// Collective. Combines the flags as `share` does, and on a CPU also sums the buffer. On a GPU,
  /// `rest` returns the commands that hand back the gradient by any copies, and sum the buffer.
  [[nodiscard]] ControlFlags begin(const ControlFlags& mine) const;
  [[nodiscard]] CommandList rest() const;

 private:
  [[nodiscard]] CommandList sum() const;
  [[nodiscard]] ControlFlags control_in(const Tensor& flags, const ControlFlags& mine) const;

  const DeviceContext& device_context_;
  std::shared_ptr<const Ownership> ownership_;
  Tensor buffer_;
  Tensor gradient_;
  Tensor losses_;
  Tensor flags_;
};

}  // namespace pinn::detail
