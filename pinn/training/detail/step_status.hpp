// The decisions of a step, taken on the device so that the host need not wait for its losses.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include <pinn/detail/support/host_device.hpp>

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

/// A kernel of one thread that records the losses of the present weights in the `StepStatus`.
template <class T>
struct CheckLoss {
  const T* losses;
  int terms;
  /// The sum of the gradient's entries, or null if no update follows.
  const T* gradient_sum;
  bool may_be_best;
  StepStatus* status;
  /// A flag that the kernel sets to 1 if the update must be left out, else to 0.
  float* skip;

  PINN_HOST_DEVICE void operator()(std::int64_t /*only*/) const {
    if (status->fault == StepStatus::Fault::none) find_fault();
    *skip = status->fault == StepStatus::Fault::none ? 0 : 1;
    if (*skip != 0) return;
    status->last_finite = {status->step, 0};
    for (int term = 0; term < terms; ++term) status->last_finite.loss += losses[term];
    status->is_best = may_be_best && status->last_finite.loss < status->best.loss;
    if (status->is_best) status->best = status->last_finite;
    if (gradient_sum != nullptr) ++status->step;
  }

  PINN_HOST_DEVICE void find_fault() const {
    if (gradient_sum != nullptr && !std::isfinite(*gradient_sum)) {
      status->fault = StepStatus::Fault::gradient;
    }
    for (int term = terms - 1; term >= 0; --term) {
      if (std::isfinite(losses[term])) continue;
      status->fault = StepStatus::Fault::loss;
      status->bad_term = term;
      status->bad_loss = losses[term];
    }
  }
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

}  // namespace pinn::detail
