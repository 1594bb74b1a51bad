#include <stdexcept>
#include <string_view>

#include <fmt/format.h>

#include <pinn/io/detail/decimal_marks.hpp>
#include <pinn/io/detail/text.hpp>

namespace pinn::detail {
namespace {

/// Whether a number has one to three digits that do not start with 0, a mark, and three digits.
bool may_be_grouped(std::string_view number) {
  number.remove_prefix(number.find_first_not_of("+-"));
  const std::size_t mark = number.find_first_of(".,");
  return mark >= 1 && mark <= 3 && number.size() == mark + 4 && !number.starts_with('0') &&
         number.find_first_not_of("0123456789.,") == std::string_view::npos;
}

}  // namespace

void DecimalMarks::note(const std::string& cell, std::size_t line) {
  const std::size_t at = cell.find_first_of(".,");
  if (at == std::string::npos) return;
  if (first_.empty()) {
    first_ = cell;
    line_ = line;
  }
  if (first_.find(cell[at]) != std::string::npos) return;
  throw std::runtime_error(fmt::format(
      R"(has "{}" on line {} after "{}"; use one decimal mark, and no thousands separator)", cell,
      line, first_));
}

void DecimalMarks::witness(const std::string& cell) {
  const std::size_t at = cell.find_first_of(".,");
  if (at == std::string::npos) return;
  bool& is_proved = is_proved_[cell[at] == ',' ? 1 : 0];
  is_proved = is_proved || (number_in(cell) && !may_be_grouped(cell));
}

void DecimalMarks::require_certainty(char separator) const {
  const bool has_comma = first_.find(',') != std::string::npos;
  if (first_.empty() || is_proved_[has_comma ? 1 : 0]) return;
  if (!is_proved_[has_comma ? 0 : 1] && (!has_comma || separator != ',')) return;
  throw std::runtime_error(fmt::format(
      R"(has "{}" on line {}, whose mark may group digits; save it with no thousands separator)",
      first_, line_));
}

}  // namespace pinn::detail
