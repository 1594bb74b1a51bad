#pragma once

#include <optional>

#include <c10/core/Device.h>

namespace pinn::detail {

/// Users' functions run on the host when they are recorded, and on a GPU at other times, so the
/// tensors that they capture cannot be in the right place for both. While a TransferGuard exists,
/// an operator on this thread whose tensors are on several devices gets them all on `device`, or on
/// the device of the tensor that it writes to. In a process without a GPU, the guard does nothing.
class TransferGuard {
 public:
  explicit TransferGuard(c10::Device device);
  ~TransferGuard();
  TransferGuard(const TransferGuard&) = delete;
  TransferGuard& operator=(const TransferGuard&) = delete;

 private:
  std::optional<c10::Device> outer_;
};

}  // namespace pinn::detail
