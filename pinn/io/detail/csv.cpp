#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/support/names.hpp>
#include <pinn/detail/support/numbers.hpp>
#include <pinn/io/detail/csv.hpp>
#include <pinn/io/detail/decimal_marks.hpp>
#include <pinn/io/detail/header.hpp>
#include <pinn/io/detail/tecplot.hpp>
#include <pinn/io/detail/text.hpp>

namespace pinn::detail {
namespace {

using Cells = std::vector<std::string>;

/// How many rows are looked at to find the separator and the width.
constexpr int sampled_rows = 200;

/// Whether the cell stands for a number that is missing, or that a spreadsheet could not work out.
bool is_gap(std::string_view cell) {
  constexpr std::array marks{"n/a",  "na",      "null",    "none",  "-",     "?",
                             "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"};
  return std::ranges::count(marks, lower_case(cell)) > 0;
}

bool is_comment_line(std::string_view line) {
  return line.starts_with('%') ||
         (line.starts_with('#') && !is_gap(line.substr(0, line.find_first_of(",;|\t "))));
}

/// Strips an unmatched bracket from a number, since OpenFOAM writes a vector as (1 2 3).
std::string_view without_bracket(std::string_view cell) {
  if (cell.starts_with('(') == cell.ends_with(')')) return cell;
  const std::string_view rest = cell.substr(cell.starts_with('(') ? 1 : 0, cell.size() - 1);
  return number_in(rest) ? rest : cell;
}

/// Goes through the rows that hold anything. Lines that start with # or % are comments.
class Rows {
 public:
  /// A space as the `separator` stands for any run of spaces and tabs.
  Rows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool next() {
    while (!rest_.empty()) {
      line_ = next_line_;
      text_ = trimmed(rest_.substr(0, rest_.find('\n')));
      is_comment_ = is_comment_line(text_);
      split();
      if (!cells_.empty()) return true;
    }
    return false;
  }

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] bool is_comment() const { return is_comment_; }
  /// The row's first line, trimmed, and without the mark of a comment.
  [[nodiscard]] std::string_view text() const { return text_.substr(is_comment_ ? 1 : 0); }
  /// The row's cells, unquoted and trimmed, without trailing empty ones or the mark of a comment.
  [[nodiscard]] const Cells& cells() const { return cells_; }
  /// Counts the cells that hold a number, or a mark for a missing one.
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
    if (is_comment_) rest_.remove_prefix(rest_.find_first_of("#%") + 1);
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
    for (std::string& cell : cells_) {
      cell = std::string(separator_ == ' ' ? without_bracket(trimmed(cell)) : trimmed(cell));
    }
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  }

  std::string_view rest_;
  std::string_view text_;
  char separator_;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
  bool is_comment_ = false;
  Cells cells_;
};

/// The shape of the first rows when they are split at one separator.
struct Reading {
  /// How many rows have a number in them and are of the commonest width.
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

/// Guesses the separator. Commas and spaces are tried last, since they also occur within cells.
char separator_of(std::string_view text) {
  std::optional<char> one_column;
  int rows = 0;
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    rows = std::max(rows, reading_with(text, separator).rows);
  }
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    const Reading reading = reading_with(text, separator);
    if (2 * reading.rows <= rows) continue;
    if (reading.width > 1) return separator;
    one_column = one_column.value_or(separator);
  }
  return one_column.value_or(',');
}

/// The names that a line without numbers would give the columns; none if it is a title or a
/// comment.
Cells header_in(const Rows& row, char separator, std::size_t width) {
  const Cells& cells = row.cells();
  if (separator == ' ' && cells.size() > width && row.text().find('"') == std::string_view::npos) {
    if (Cells names = names_in(row.text(), width); !names.empty()) return names;
  }
  const bool fits = row.is_comment() ? cells.size() == width : cells.size() >= width;
  return fits ? cells : Cells();
}

/// Whether the cells from the `first` on are 0, 1, 2 and so on, as pandas calls nameless columns.
bool counts_up(const Cells& cells, std::size_t first) {
  for (std::size_t i = first; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - first)) return false;
  }
  return cells.size() >= 2;
}

/// Refuses a last row labelled as a total, as in many spreadsheets, unless the row before it has
/// the same label.
void require_no_total(const Cells& last, const Cells& before, std::size_t line) {
  constexpr std::array labels{"total", "totals", "grand total", "sum", "mean", "average"};
  for (const std::string& cell : last) {
    const std::string label = lower_case(cell.substr(0, cell.find(':')));
    if (before.empty() || std::ranges::count(labels, label) == 0) continue;
    if (std::ranges::count(before, cell) > 0) continue;
    throw std::runtime_error(
        fmt::format("has \"{}\" on line {}, which seems to be no point; remove it", cell, line));
  }
}

}  // namespace

CsvTable::CsvTable(std::string bytes)
    : text_(without_tecplot_records(plain_text(std::move(bytes)))) {
  if (text_.find('\0') != std::string::npos) throw std::runtime_error("is neither text nor HDF5");
  separator_ = separator_of(text_);
  width_ = reading_with(text_, separator_).width;
  if (width_ == 0) throw std::runtime_error("has no rows of numbers");
  find_first_row();
  check_first_row();
}

/// Above the first row may be titles, and then a header. A line with a number in it is passed over
/// only if it cannot be a row that has gone wrong: if it is above the header, or is a short label.
void CsvTable::find_first_row() {
  for (Rows rows(text_, separator_); rows.next();) {
    const Cells& cells = rows.cells();
    if (rows.numbers() == 0) {
      Cells header = header_in(rows, separator_, width_);
      if (header.empty()) continue;
      if (first_row_ != 0 && (rows.is_comment() || !names_.empty())) return;
      // A line of units may follow the names.
      if (names_.empty() || cells.front().find_first_of("[(") != 0) names_ = std::move(header);
      first_row_ = 0;
    } else if (!rows.is_comment()) {
      const bool is_labelled = !number_in(cells.front());
      if (first_row_ == 0 && (!is_labelled || cells.size() >= width_)) first_row_ = rows.line();
      if (!is_labelled && cells.size() == width_) return;
    }
  }
}

/// Recognises the headers of R and pandas, which only the rows below them explain.
void CsvTable::check_first_row() {
  names_fit_ = separator_ != ' ' || names_.size() <= width_;
  if (!names_.empty()) return;
  Rows rows(text_, separator_);
  Cells above;
  while (rows.next() && rows.line() < first_row_)
    above = rows.is_comment() ? Cells() : rows.cells();
  const Cells first = rows.cells();
  if (above.size() + 1 == width_ && !above.empty() && rows.text().starts_with('"')) {
    names_ = std::move(above);
    names_.emplace(names_.begin());  // R's column of row names has no header
  } else if (counts_up(first, 1) && first.front().empty()) {
    names_ = first;
    ++first_row_;
  } else if (counts_up(first, 0) && rows.next() &&
             std::ranges::all_of(rows.cells(),
                                 [](auto& cell) { return cell.find('.') < cell.size(); })) {
    throw std::runtime_error(fmt::format(
        "has {} on line {}, which may be a header or a point; write names, or 0.0 for a point",
        fmt::join(first, ", "), first_row_));
  }
}

std::size_t CsvTable::column(const std::string& name) const {
  const std::optional<std::size_t> place = place_of(name, names_);
  if (place && names_fit_) return *place;
  if (const auto number = parsed<std::size_t>(name); number && *number < width_) return *number;
  const std::string header = fmt::format("{}", names_);  // fmt escapes what is not UTF-8
  if (!names_fit_) {
    throw std::runtime_error(
        fmt::format("has the header {}, which does not fit its {}; quote the names, or choose "
                    "columns by number",
                    header, counted(static_cast<std::int64_t>(width_), "column")));
  }
  throw std::runtime_error(fmt::format(
      "has no column \"{}\"; its header is {}{}, and its columns have the numbers 0 to {}", name,
      header, header.find("\\x") != std::string::npos ? ", in which a name is not UTF-8" : "",
      width_ - 1));
}

Points CsvTable::read(const std::vector<std::size_t>& columns) const {
  std::vector<double> values;
  DecimalMarks marks;
  Cells last;
  Cells before;
  std::size_t last_line = 0;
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
    for (const std::string& cell : cells) marks.witness(cell);
    before = std::exchange(last, cells);
    last_line = rows.line();
  }
  marks.require_certainty(separator_);
  require_no_total(last, before, last_line);
  if (values.empty()) throw std::runtime_error("has no rows of numbers");
  return Points::Map(values.data(), std::ssize(values) / std::ssize(columns), std::ssize(columns));
}

}  // namespace pinn::detail
