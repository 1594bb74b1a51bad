#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace pinn::detail {

/// Parses all of `text` as a number in C's notation, whatever the locale. A plus sign is allowed.
template <class Number>
[[nodiscard]] std::optional<Number> parsed(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return number;
}

}  // namespace pinn::detail
