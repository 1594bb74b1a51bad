// Tables between the names that users type and the values behind them.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace pinn::detail {

template <class Value, std::size_t Size>
using Names = std::array<std::pair<std::string_view, Value>, Size>;

/// Looks `name` up in any letter case. The error calls it a `kind` and lists the valid names.
template <class Value, std::size_t Size>
Value value_named(const Names<Value, Size>& names, std::string_view name, std::string_view kind) {
  const auto same_letter = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  std::string known;
  for (const auto& [candidate, value] : names) {
    if (std::ranges::equal(candidate, name, same_letter)) return value;
    known += fmt::format("{}\"{}\"", known.empty() ? "" : ", ", candidate);
  }
  throw std::invalid_argument(fmt::format("unknown {} \"{}\"; choose from {}", kind, name, known));
}

template <class Value, std::size_t Size>
std::string_view name_of(const Names<Value, Size>& names, Value value) {
  for (const auto& [name, candidate] : names) {
    if (candidate == value) return name;
  }
  throw std::invalid_argument("the value is not one of its enumeration");
}

/// Returns the count and the noun, such as "1 rank" or "2 ranks".
inline std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace pinn::detail
