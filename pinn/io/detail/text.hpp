// Text as editors and spreadsheets save it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pinn::detail {

/// Converts UTF-8 or UTF-16, with or without a byte order mark, to UTF-8 whose lines end in \n.
/// Typographic minus signs and spaces become plain ones.
[[nodiscard]] std::string plain_text(std::string bytes);

[[nodiscard]] std::string_view trimmed(std::string_view text);
/// Returns `text` with its ASCII letters in lower case.
[[nodiscard]] std::string lower_case(std::string_view text);

/// Parses a number with a decimal point or a decimal comma, perhaps Fortran's D before the
/// exponent, and no grouping of digits. The result may be NaN or infinite.
[[nodiscard]] std::optional<double> number_in(std::string_view text);

}  // namespace pinn::detail
