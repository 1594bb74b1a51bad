#pragma once

#include <array>
#include <random>
#include <string>
#include <string_view>

namespace pinn::test {

/// `bytes` with one fault of a kind that breaks parsers.
inline std::string mutated(std::string bytes, std::mt19937_64& random) {
  using namespace std::string_view_literals;
  constexpr std::array words{"0"sv,
                             "-1"sv,
                             "1"sv,
                             "2"sv,
                             "3"sv,
                             "5"sv,
                             "13"sv,
                             "0.5"sv,
                             "1e-9"sv,
                             "1e-300"sv,
                             "1e29"sv,
                             "nan"sv,
                             "2147483647"sv,
                             "-2147483648"sv,
                             "9223372036854775807"sv,
                             "-9223372036854775808"sv,
                             "\n"sv,
                             "\\\n"sv,
                             "#"sv,
                             "/"sv,
                             "\""sv,
                             "$Nodes"sv,
                             "\0\0\0\0"sv,
                             "\xFF\xFF\xFF\x7F"sv,
                             "\0\0\0\x80"sv,
                             "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"sv};
  const auto place = [&] { return random() % (bytes.size() + 1); };
  const auto span_at = [&](std::size_t at, const char* separators) {
    const std::size_t begin = at == 0 ? 0 : bytes.find_last_of(separators, at - 1) + 1;
    return std::pair(begin, std::min(bytes.find_first_of(separators, at), bytes.size()) - begin);
  };
  const std::size_t at = place();
  const std::string_view word = words[random() % words.size()];
  const auto [word_begin, word_size] = span_at(at, " \n");
  const auto [line_begin, line_size] = span_at(at, "\n");
  const std::string line = bytes.substr(line_begin, line_size + 1);
  switch (random() % 8) {
    case 0:
      return bytes.replace(at, 1, 1, static_cast<char>(random()));
    case 1:
      return bytes.replace(at, word.size(), word);
    case 2:
      return bytes.erase(at, 1 + random() % 16);
    case 3:
      return bytes.erase(line_begin, line.size());
    case 4:
      return bytes.insert(span_at(place(), "\n").first, line);
    case 5: {
      const auto [begin, size] = span_at(place(), " \n");
      return bytes.replace(word_begin, word_size, bytes.substr(begin, size));
    }
    default:
      return bytes.replace(word_begin, word_size, word);
  }
}

}  // namespace pinn::test
