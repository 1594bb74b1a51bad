#pragma once

#include <cstdint>

#include <pinn/detail/support/host_device.hpp>
#include <pinn/detail/support/random.hpp>

namespace pinn::detail {

/// Mini-batches of `size` out of `total` numbered points. The set is cut into `size` equal strata,
/// and a batch has one point of each, so a rank that owns some strata needs only their points. Over
/// an epoch, each stratum is walked round from a random start. Every point is equally likely.
struct Batches {
  std::int64_t total;
  /// The number of points in a batch, which is under 2^31.
  std::int64_t size;
  RandomKey key;

  /// The point at `offset` into a stratum, which is `total` long in units of 1 / `size` points.
  [[nodiscard]] PINN_HOST_DEVICE std::int64_t point_at(std::int64_t stratum,
                                                       std::int64_t offset) const {
    return stratum * (total / size) + (stratum * (total % size) + offset) / size;
  }

  [[nodiscard]] PINN_HOST_DEVICE std::int64_t pick(std::int64_t stratum, std::int64_t step) const {
    const std::int64_t epoch = (total + size - 1) / size;
    const auto start = static_cast<std::int64_t>(key[step / epoch][stratum].bits() % total);
    return point_at(stratum, (start + step % epoch * size) % total);
  }
};

/// The kernel body that copies this step's point of each of a rank's strata from the rank's pool.
template <class T>
struct PickBatch {
  Batches batches;
  std::int64_t step;
  std::int64_t first_stratum;
  std::int64_t columns;
  const T* pool;
  T* batch;

  PINN_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t row =
        batches.pick(first_stratum + i, step) - batches.point_at(first_stratum, 0);
    for (std::int64_t c = 0; c < columns; ++c) batch[i * columns + c] = pool[row * columns + c];
  }
};

}  // namespace pinn::detail
