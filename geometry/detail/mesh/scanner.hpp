#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include <pinn/geometry/detail/mesh/surface.hpp>

namespace pinn::detail::mesh {

/// Whether two words are the same but for the case of ASCII letters.
[[nodiscard]] bool same_word(std::string_view a, std::string_view b);

/// Reads words, numbers and raw values from a file's bytes, whatever the locale. Lines end in LF,
/// CRLF or CR, or go on after a backslash; a word that starts with # begins a comment. Whatever
/// does not fit is refused with its place, and `what` says there what was expected.
class Scanner {
 public:
  explicit Scanner(std::string_view bytes) : bytes_(bytes) {}

  /// From here on, places are offsets instead of lines, and raw values have this byte order.
  void set_binary(std::endian order);
  [[nodiscard]] Place place() const;
  [[nodiscard]] std::size_t remaining() const { return bytes_.size() - at_; }
  [[noreturn]] void fail(std::string_view cause) const { refuse(place(), cause); }
  /// Throws an error that `what` was expected. An empty `found` means the end of the line or file.
  [[noreturn]] void fail_expecting(std::string_view what, std::string_view found) const;

  /// Skips blanks, comments and line ends, and tells whether a word follows.
  bool has_word();
  /// Skips blanks and comments, and tells whether a word follows on the current line.
  bool has_word_on_line();

  /// The next word of the line, or nothing at its end.
  std::string_view word();
  /// Returns the rest of the line, without the blanks around it, and moves to the next line.
  std::string_view rest_of_line();
  /// Takes the next word, on whatever line, which must be `keyword` in any letter case.
  void expect(std::string_view keyword);
  /// Moves past the next `marker`, in any letter case.
  void skip_past(std::string_view marker);

  /// `real`, `integer` and `point` read from the current line.
  double real(std::string_view what);
  std::int64_t integer(std::string_view what) { return integer_in(word(), what); }
  Vec3 point();
  [[nodiscard]] std::int64_t integer_in(std::string_view word, std::string_view what) const;

  std::string_view take(std::size_t size, std::string_view what);

  template <class T>
  T raw(std::string_view what) {
    std::array<char, sizeof(T)> bytes{};
    std::ranges::copy(take(sizeof(T), what), bytes.begin());
    if (order_ != std::endian::native) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  template <class T>
  Vec3 raw_point() {
    Vec3 x{};
    for (double& coordinate : x) {
      coordinate = raw<T>("a coordinate");
      check_coordinate(coordinate, place());
    }
    return x;
  }

 private:
  [[nodiscard]] std::string_view rest() const { return bytes_.substr(at_); }
  [[nodiscard]] std::size_t line_length() const;
  bool skip_line_end();
  bool skip_blank();

  std::string_view bytes_;
  std::size_t at_ = 0;
  /// Where the last word or raw value began.
  std::size_t last_ = 0;
  std::uint32_t line_ = 1;
  bool binary_ = false;
  std::endian order_ = std::endian::native;
};

}  // namespace pinn::detail::mesh
