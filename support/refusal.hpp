// Errors for what a user has passed.
#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace pinn::detail {

template <class... Arguments>
[[nodiscard]] std::invalid_argument refusal(fmt::format_string<Arguments...> text,
                                            Arguments&&... arguments) {
  return std::invalid_argument(fmt::format(text, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  if (!holds) throw refusal(text, std::forward<Arguments>(arguments)...);
}

}  // namespace pinn::detail
