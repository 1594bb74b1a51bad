#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace pinn::detail {

/// 64-bit FNV-1a. Any change to one byte changes it. It detects accidents, not forgery.
template <class T>
[[nodiscard]] std::uint64_t checksum(std::span<const T> values) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : std::as_bytes(values)) {
    hash = (hash ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
  }
  return hash;
}

}  // namespace pinn::detail
