#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <ATen/ops/from_blob.h>

#include <pinn/derivatives/detail/layerwise/bodies.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {

/// The memory that kernels point into. It lives as long as any copy of this object.
class Uploads {
 public:
  explicit Uploads(at::Device device) : device_(device) {}

  [[nodiscard]] at::Device device() const { return device_; }
  void keep(at::TensorList tensors) { kept_->insert(kept_->end(), tensors.begin(), tensors.end()); }

  /// These two return a copy in the device's memory.
  template <class Item>
  [[nodiscard]] std::span<const Item> of(std::vector<Item> items) {
    const std::int64_t bytes = items.size() * sizeof(Item);
    keep(copy_to(device_, at::from_blob(items.data(), {bytes}, at::kByte)));
    return {static_cast<const Item*>(kept_->back().const_data_ptr()), items.size()};
  }
  [[nodiscard]] ChannelsView of(const Channels& channels) {
    std::vector<std::span<const ChannelPair>> sums(channels.sums.size());
    std::ranges::transform(channels.sums, sums.begin(), [&](auto& pairs) { return of(pairs); });
    return {.axes = channels.first_sum() - 1, .sums = of(sums), .higher = of(channels.higher)};
  }

 private:
  at::Device device_;
  std::shared_ptr<std::vector<Tensor>> kept_ = std::make_shared<std::vector<Tensor>>();
};

template <class T>
[[nodiscard]] std::span<Lane<T>> lanes_of(const Tensor& tensor) {
  return {static_cast<Lane<T>*>(tensor.data_ptr()), static_cast<std::size_t>(tensor.numel())};
}

}  // namespace pinn::detail
