#pragma once

#include <algorithm>
#include <cstdint>

namespace pinn {

/// The items [begin, end) of a numbered set.
struct Shard {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] constexpr std::int64_t size() const { return end - begin; }
  friend constexpr bool operator==(Shard, Shard) = default;
};

/// The share of `total` items that falls to `rank`. Shards follow each other in rank order and
/// differ in size by at most one, so some are empty when ranks outnumber items.
[[nodiscard]] constexpr Shard shard_of(std::int64_t total, int rank, int ranks) {
  const auto start = [=](std::int64_t r) {
    return r * (total / ranks) + std::min(r, total % ranks);
  };
  return {.begin = start(rank), .end = start(rank + 1)};
}

}  // namespace pinn
