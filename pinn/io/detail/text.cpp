#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <utility>

#include <unistd.h>

#include <pinn/detail/support/numbers.hpp>
#include <pinn/io/detail/text.hpp>

namespace pinn::detail {
namespace {

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return;
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos;
       done = at + from.size()) {
    result.append(text, done, at - done).append(to);
  }
  text = result.append(text, done);
}

/// A path is the standard library's way to convert between encodings.
std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units(bytes.size() / 2, 0);
  const std::size_t size = 2 * units.size();
  if (big_endian) {
    swab(bytes.data(), units.data(), static_cast<ssize_t>(size));
  } else {
    std::memcpy(units.data(), bytes.data(), size);
  }
  return std::filesystem::path(units).string();
}

}  // namespace

std::string plain_text(std::string bytes) {
  if (bytes.size() >= 2) {
    const bool big_endian = bytes.starts_with("\xFE\xFF") || bytes[0] == '\0';
    const bool little_endian = bytes.starts_with("\xFF\xFE") || bytes[1] == '\0';
    if (big_endian != little_endian) bytes = from_utf16(bytes, big_endian);
  }
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> replacements{
      {{"\r\n", "\n"},
       {"\r", "\n"},
       {"\uFEFF", ""},
       {"\u200B", ""},
       {"\u2212", "-"},
       {"\u00A0", " "},
       {"\u202F", " "}}};
  for (const auto& [from, to] : replacements) replace_all(bytes, from, to);
  if (bytes.ends_with('\x1A')) bytes.pop_back();  // DOS's end of file
  return bytes;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::optional<double> number_in(std::string_view text) {
  std::string digits(text);
  std::ranges::replace(digits, ',', '.');
  std::ranges::replace_if(digits, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  return parsed<double>(digits);
}

}  // namespace pinn::detail
