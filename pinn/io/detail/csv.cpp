#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/detail/support/names.hpp>
#include <pinn/io/detail/csv.hpp>
#include <pinn/io/detail/text.hpp>

namespace pinn::detail {
namespace {

using Cells = std::vector<std::string>;

/// How many rows are looked at to find the separator and the width.
constexpr int sampled_rows = 200;

/// What stands in for a number that is missing, or that a spreadsheet could not work out.
bool is_gap(std::string_view cell) {
  constexpr std::array marks{"n/a",  "na",      "null",    "none",  "-",     "?",
                             "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"};
  return std::ranges::count(marks, lower_case(cell)) > 0;
}

bool is_comment_line(std::string_view line) {
  return line.starts_with('#') && !is_gap(line.substr(0, line.find_first_of(",;|\t ")));
}

/// Goes through the rows that hold anything. Lines that start with # are comments.
class Rows {
 public:
  /// A space as the `separator` stands for any run of spaces and tabs.
  Rows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool next() {
    while (!rest_.empty()) {
      line_ = next_line_;
      is_comment_ = is_comment_line(trimmed(rest_.substr(0, rest_.find('\n'))));
      split();
      if (!cells_.empty()) return true;
    }
    return false;
  }

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] bool is_comment() const { return is_comment_; }
  /// Unquoted and trimmed, without the empty ones at the end. A comment's have no #.
  [[nodiscard]] const Cells& cells() const { return cells_; }
  /// Gaps count too.
  [[nodiscard]] std::ptrdiff_t numbers() const {
    return std::ranges::count_if(cells_,
                                 [](auto& cell) { return number_in(cell) || is_gap(cell); });
  }

 private:
  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    if (c == '\n') ++next_line_;
    return c;
  }

  void take_quoted(std::string& cell) {
    while (!rest_.empty()) {
      const char c = take();
      if (c == '"' && !rest_.starts_with('"')) return;
      cell += c == '"' ? take() : c;
    }
    throw std::runtime_error(
        fmt::format("has a quotation mark on line {} that is never closed", line_));
  }

  void split() {
    cells_.assign(1, {});
    if (is_comment_) rest_.remove_prefix(rest_.find('#') + 1);
    while (!rest_.empty()) {
      const char c = take();
      if (c == '\n') break;
      if (c == '"' && !is_comment_ && trimmed(cells_.back()).empty()) {
        take_quoted(cells_.back());
      } else if (c != separator_ && (separator_ != ' ' || c != '\t')) {
        cells_.back() += c;
      } else if (separator_ != ' ' || !cells_.back().empty()) {
        cells_.emplace_back();
      }
    }
    for (std::string& cell : cells_) cell = std::string(trimmed(cell));
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  }

  std::string_view rest_;
  char separator_;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
  bool is_comment_ = false;
  Cells cells_;
};

/// What a separator makes of the first rows.
struct Reading {
  /// Rows with a number in them, of the commonest width.
  int rows = 0;
  std::size_t width = 0;
};

Reading reading_with(std::string_view text, char separator) {
  std::map<std::size_t, Reading> by_width;
  Rows rows(text, separator);
  for (int seen = 0; seen < sampled_rows && rows.next();) {
    if (rows.is_comment() || rows.numbers() == 0) continue;
    ++seen;
    Reading& reading = by_width[rows.cells().size()];
    reading.width = rows.cells().size();
    ++reading.rows;
  }
  Reading commonest;
  for (const auto& [_, reading] : by_width) {
    if (reading.rows >= commonest.rows) commonest = reading;
  }
  return commonest;
}

/// Commas and spaces come last, since they also occur within cells.
char separator_of(std::string_view text) {
  std::optional<char> one_column;
  int rows = 0;
  for (const char separator : {'\t', ';', '|', ',', ' '})
    rows = std::max(rows, reading_with(text, separator).rows);
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    const Reading reading = reading_with(text, separator);
    if (2 * reading.rows <= rows) continue;
    if (reading.width > 1) return separator;
    one_column = one_column.value_or(separator);
  }
  return one_column.value_or(',');
}

bool could_be_header(const Rows& row, std::size_t width) {
  return row.is_comment() ? row.cells().size() == width : row.cells().size() >= width;
}

/// Watches that a file keeps to one decimal mark. If it has both, one may be grouping digits.
class DecimalMarks {
 public:
  void note(const std::string& cell, std::size_t line) {
    const std::size_t at = cell.find_first_of(".,");
    if (at == std::string::npos) return;
    if (first_.empty()) first_ = cell;
    if (first_.find(cell[at]) != std::string::npos) return;
    throw std::runtime_error(fmt::format(
        R"(has "{}" on line {} after "{}"; use one decimal mark, and no thousands separator)", cell,
        line, first_));
  }

 private:
  std::string first_;
};

}  // namespace

CsvTable::CsvTable(std::string bytes) : text_(plain_text(std::move(bytes))) {
  if (text_.find('\0') != std::string::npos) throw std::runtime_error("is neither text nor HDF5");
  separator_ = separator_of(text_);
  width_ = reading_with(text_, separator_).width;
  if (width_ == 0) throw std::runtime_error("has no rows of numbers");
  find_first_row();
}

/// Above the first row may be titles, and then a header. A line with a number in it is passed over
/// only if it cannot be a row that has gone wrong: if it is above the header, or is a short label.
void CsvTable::find_first_row() {
  for (Rows rows(text_, separator_); rows.next();) {
    const Cells& cells = rows.cells();
    if (rows.numbers() == 0) {
      if (!could_be_header(rows, width_)) continue;
      if (first_row_ != 0 && (rows.is_comment() || !names_.empty())) return;
      // A line of units may follow the names.
      if (names_.empty() || !cells.front().starts_with('[')) names_ = cells;
      first_row_ = 0;
    } else if (!rows.is_comment()) {
      const bool is_labelled = !number_in(cells.front());
      if (first_row_ == 0 && (!is_labelled || cells.size() >= width_)) first_row_ = rows.line();
      if (!is_labelled && cells.size() == width_) return;
    }
  }
}

Points CsvTable::read(const std::vector<std::size_t>& columns) const {
  std::vector<double> values;
  DecimalMarks marks;
  for (Rows rows(text_, separator_); rows.next();) {
    if (rows.line() < first_row_ || rows.is_comment()) continue;
    const Cells& cells = rows.cells();
    const std::size_t widest = std::max(width_, names_.size());
    if (cells.size() > widest || cells.size() <= std::ranges::max(columns)) {
      throw std::runtime_error(fmt::format("has {} on line {}, but the table has {}",
                                           counted(std::ssize(cells), "cell"), rows.line(),
                                           widest));
    }
    for (const std::size_t column : columns) {
      const std::optional<double> number = number_in(cells[column]);
      if (!number || !std::isfinite(*number)) {
        throw std::runtime_error(
            fmt::format("has \"{:.40}\" on line {} in column {}, where a finite number must be",
                        cells[column], rows.line(), column + 1));
      }
      marks.note(cells[column], rows.line());
      values.push_back(*number);
    }
  }
  return Points::Map(values.data(), std::ssize(values) / std::ssize(columns), std::ssize(columns));
}

}  // namespace pinn::detail
