#include <fmt/format.h>

#include <pinn/detail/support/numbers.hpp>
#include <pinn/geometry/detail/mesh/scanner.hpp>

namespace pinn::detail::mesh {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// 0x1A is the end of a file in DOS.
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\x1A'; }

bool same_letter(char a, char b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return lower(a) == lower(b);
}

/// The start of a word, fit for a message.
std::string printable(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string text;
  for (const unsigned char c : word.substr(0, longest)) {
    text += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02X}", c);
  }
  return word.size() > longest ? text + "..." : text;
}

/// Exporters that follow the locale write 1,5, and those in Fortran 1.5D+00.
std::string in_c_notation(std::string_view word) {
  std::string text(word);
  for (char& c : text) {
    if (c == ',') c = '.';
    if (same_letter(c, 'd')) c = 'e';
  }
  return text;
}

}  // namespace

bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, same_letter);
}

void Scanner::set_binary(std::endian order) {
  binary_ = true;
  order_ = order;
}

Place Scanner::place() const {
  if (binary_) return {.number = static_cast<std::uint32_t>(last_), .unit = Place::Unit::byte};
  return {.number = line_, .unit = Place::Unit::line};
}

void Scanner::fail_expecting(std::string_view what, std::string_view found) const {
  if (!found.empty()) fail(fmt::format("expected {}, but found \"{}\"", what, printable(found)));
  if (remaining() > 0) fail(fmt::format("expected {}, but the line ends", what));
  fail(fmt::format("expected {}, but the file ends; is it truncated?", what));
}

std::size_t Scanner::line_length() const {
  const std::string_view text = rest();
  return std::ranges::find_if(text, ends_line) - text.begin();
}

bool Scanner::skip_line_end() {
  if (remaining() == 0 || !ends_line(bytes_[at_])) return false;
  at_ += rest().starts_with("\r\n") ? 2 : 1;
  ++line_;
  return true;
}

bool Scanner::skip_blank() {
  const std::string_view text = rest();
  if (text.empty()) return false;
  if (is_blank(text[0])) {
    ++at_;
  } else if (text[0] == '#') {
    at_ += line_length();
  } else if (text.starts_with(byte_order_mark)) {
    at_ += byte_order_mark.size();
  } else if (text.starts_with("\\\n") || text.starts_with("\\\r")) {
    ++at_;
    skip_line_end();
  } else {
    return false;
  }
  return true;
}

bool Scanner::has_word_on_line() {
  while (skip_blank()) continue;
  return remaining() > 0 && !ends_line(bytes_[at_]);
}

bool Scanner::has_word() {
  while (!has_word_on_line()) {
    if (!skip_line_end()) return false;
  }
  return true;
}

std::string_view Scanner::word() {
  has_word_on_line();
  last_ = at_;
  const auto ends_word = [](char c) { return is_blank(c) || ends_line(c); };
  while (remaining() > 0 && !ends_word(bytes_[at_])) ++at_;
  return bytes_.substr(last_, at_ - last_);
}

std::string_view Scanner::rest_of_line() {
  std::string_view text = bytes_.substr(at_, line_length());
  at_ += text.size();
  skip_line_end();
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

void Scanner::expect(std::string_view keyword) {
  has_word();
  const std::string_view found = word();
  if (!same_word(found, keyword)) fail_expecting(fmt::format("\"{}\"", keyword), found);
}

void Scanner::skip_past(std::string_view marker) {
  while (!same_word(rest().substr(0, marker.size()), marker)) {
    if (remaining() == 0) fail_expecting(fmt::format("\"{}\"", printable(marker)), "");
    if (!skip_line_end()) ++at_;
  }
  at_ += marker.size();
}

double Scanner::real(std::string_view what) {
  const std::string_view found = word();
  if (const auto number = parsed<double>(found)) return *number;
  if (const auto number = parsed<double>(in_c_notation(found))) return *number;
  fail_expecting(what, found);
}

std::int64_t Scanner::integer_in(std::string_view word, std::string_view what) const {
  if (const auto number = parsed<std::int64_t>(word)) return *number;
  fail_expecting(what, word);
}

Vec3 Scanner::point() {
  Vec3 x{};
  for (double& coordinate : x) {
    coordinate = real("a coordinate");
    check_coordinate(coordinate, place());
  }
  return x;
}

std::string_view Scanner::take(std::size_t size, std::string_view what) {
  last_ = at_;
  if (size > remaining()) {
    at_ = bytes_.size();
    fail_expecting(what, "");
  }
  at_ += size;
  return bytes_.substr(last_, size);
}

}  // namespace pinn::detail::mesh
