#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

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

void append_utf8(std::string& text, unsigned code) {
  const auto put = [&](unsigned byte) { text += static_cast<char>(byte); };
  if (code < 0x80) {
    put(code);
    return;
  }
  if (code < 0x800) {
    put(0xC0 | code >> 6);
  } else if (code < 0x10000) {
    put(0xE0 | code >> 12);
    put(0x80 | (code >> 6 & 0x3F));
  } else {
    put(0xF0 | code >> 18);
    put(0x80 | (code >> 12 & 0x3F));
    put(0x80 | (code >> 6 & 0x3F));
  }
  put(0x80 | (code & 0x3F));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t i) {
    const unsigned first = static_cast<unsigned char>(bytes[i]);
    const unsigned second = static_cast<unsigned char>(bytes[i + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    unsigned code = unit(i);
    if (code >> 10 == 0x36 && i + 3 < bytes.size()) {  // the first of a pair
      i += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(i) & 0x3FF));
    }
    append_utf8(text, code);
  }
  return text;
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
  return parsed<double>(digits);
}

}  // namespace pinn::detail
