// The decisions of a step, taken on the device so that the host need not wait for its losses.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include <pinn/detail/support/host_device.hpp>
#include <pinn/detail/support/thread_block.hpp>

namespace pinn::detail {

struct StepStatus {
  /// A set of weights, by its step and its loss, which is infinite if there is no such set yet.
  struct Mark {
    std::int64_t step = 0;
    double loss = std::numeric_limits<double>::infinity();
  };

  enum class Fault : std::uint8_t { none, loss, gradient };

  std::int64_t step = 0;
  Mark last_finite;
  Mark best;
  /// The first value found not to be finite. Once it is set, later steps change neither this status
  /// nor any weights.
  Fault fault = Fault::none;
  int bad_term = 0;
  double bad_loss = 0;
  /// Whether the weights that were checked last are the best.
  bool is_best = false;
};

/// A kernel over the parameters that copies each to `last_finite` and `best`, as the `StepStatus`
/// directs.
template <class T>
struct KeepWeights {
  const StepStatus* status;
  const T* parameters;
  T* last_finite;
  T* best;

  PINN_HOST_DEVICE void operator()(std::int64_t i) const {
    if (status->fault != StepStatus::Fault::none) return;
    last_finite[i] = parameters[i];
    if (status->is_best) best[i] = parameters[i];
  }
};

/// A kernel of one block that records the losses of the present weights in the `StepStatus`, and
/// then runs `keep` for the first `kept` parameters.
template <class T>
struct CheckLoss {
  static constexpr BlockGrid grid{.shared_bytes = sizeof(int)};

  std::span<const T> losses;
  /// The gradient, or the sum of its entries; empty if no update follows.
  std::span<const T> gradient;
  bool may_be_best;
  StepStatus* status;
  /// A flag that the kernel sets to 1 if the update must be left out, else to 0.
  float* skip;
  /// The optimiser's count of updates, which grows unless the update is left out; or null.
  float* updates;
  KeepWeights<T> keep;
  int kept;

  PINN_HOST_DEVICE void operator()(const ThreadBlock& block) const {
    int& is_finite = *static_cast<int*>(block.shared);
    if (block.thread == 0) is_finite = 1;
    block.synchronize();
    bool own_are_finite = true;
    block.share(static_cast<int>(gradient.size()),
                [&](int i) { own_are_finite &= std::isfinite(gradient[i]); });
    if (!own_are_finite) is_finite = 0;
    block.synchronize();
    if (block.thread == 0) record(is_finite != 0);
    block.synchronize();
    block.share(kept, keep);
  }

  PINN_HOST_DEVICE void record(bool has_finite_gradient) const {
    if (status->fault == StepStatus::Fault::none) find_fault(has_finite_gradient);
    *skip = status->fault == StepStatus::Fault::none ? 0 : 1;
    if (*skip != 0) return;
    status->last_finite = {status->step, 0};
    for (const T loss : losses) status->last_finite.loss += loss;
    status->is_best = may_be_best && status->last_finite.loss < status->best.loss;
    if (status->is_best) status->best = status->last_finite;
    if (!gradient.empty()) ++status->step;
    if (updates != nullptr) ++*updates;
  }

  PINN_HOST_DEVICE void find_fault(bool has_finite_gradient) const {
    if (!has_finite_gradient) status->fault = StepStatus::Fault::gradient;
    for (int term = static_cast<int>(losses.size()) - 1; term >= 0; --term) {
      if (std::isfinite(losses[term])) continue;
      status->fault = StepStatus::Fault::loss;
      status->bad_term = term;
      status->bad_loss = losses[term];
    }
  }
};

}  // namespace pinn::detail
