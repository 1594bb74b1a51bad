// Random numbers without state: each is a function of a key and a counter.
#pragma once

#include <cstdint>

namespace pinn::detail {

/// A tree of random numbers. `key[i]` is independent of `key` and of `key[j]`.
class RandomKey {
 public:
  constexpr explicit RandomKey(std::uint64_t seed) : bits_(mix(seed)) {}

  [[nodiscard]] constexpr RandomKey operator[](std::uint64_t counter) const {
    return RandomKey(bits_ + mix(counter) * 3);
  }
  [[nodiscard]] constexpr std::uint64_t bits() const { return bits_; }

  /// Uniform on the open interval (0, 1).
  [[nodiscard]] constexpr double uniform() const {
    return (static_cast<double>(bits_ >> 12) + 0.5) * 0x1p-52;
  }

 private:
  /// One step of SplitMix64 (Steele, Lea and Flood, 2014).
  static constexpr std::uint64_t mix(std::uint64_t z) {
    z += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t bits_;
};

}  // namespace pinn::detail
