#include <algorithm>
#include <cstdint>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <utility>

#include <pinn/io/detail/tecplot.hpp>
#include <pinn/io/detail/text.hpp>

namespace pinn::detail {
namespace {

/// Only so much of the text, and of a line, is searched for a keyword.
constexpr std::size_t searched = 2000;

std::regex pattern(const char* text) { return std::regex(text, std::regex::icase); }

/// Parses the records between blocks of numbers: the names of the variables and a zone's size.
class Records {
 public:
  void read(std::string line) {
    line.resize(std::min(line.size(), searched));
    std::smatch found;
    if (std::regex_search(line, found, variables_)) {
      names_ = found.suffix();
      lists_names_ = true;
      return;
    }
    lists_names_ = lists_names_ && trimmed(line).starts_with('"');
    if (lists_names_) names_ += ' ' + line;
    line = std::regex_replace(line, quoted_, "");
    if (std::regex_search(line, zone_)) nodes_ = -1;
    if (std::regex_search(line, found, nodes_pattern_)) nodes_ = std::stoll(found[2]);
    if (std::regex_search(line, block_)) {
      throw std::runtime_error("is a Tecplot file in BLOCK order; export it in POINT order");
    }
  }

  /// Returns the header on the first call, and an empty string after that.
  std::string take_names() { return std::exchange(names_, {}); }
  /// Counts a line of numbers, and returns whether it is a node. In a zone of finite elements, the
  /// lines after the nodes list the elements.
  bool take_node() {
    if (nodes_ == 0) return false;
    if (nodes_ > 0) --nodes_;
    return true;
  }

 private:
  std::regex variables_ = pattern(R"(^\s*variables\s*=)");
  std::regex quoted_ = pattern(R"("[^"]*")");
  std::regex zone_ = pattern(R"(^\s*zone\b)");
  std::regex nodes_pattern_ = pattern(R"(\b(n|nodes)\s*=\s*(\d{1,15}))");
  std::regex block_ = pattern(R"(=\s*(fe)?block\b)");
  std::string names_;
  bool lists_names_ = false;
  std::int64_t nodes_ = -1;
};

/// Whether the line is a record. A malformed row of values is not, so the table's reader names it.
bool is_record(std::string_view line) {
  return line.starts_with('"') || line.find('=') != std::string_view::npos ||
         lower_case(line) == "zone";
}

/// Turns commas and tabs outside quotes into spaces, since Tecplot takes them alike.
std::string spaced(std::string line) {
  for (bool is_quoted = false; char& c : line) {
    is_quoted = is_quoted != (c == '"');
    if (!is_quoted && (c == ',' || c == '\t')) c = ' ';
  }
  return line;
}

}  // namespace

std::string without_tecplot_records(std::string text) {
  if (!std::regex_search(text.substr(0, searched), pattern(R"((^|\n)[ \t]*variables\s*=)"))) {
    return text;
  }
  Records records;
  std::istringstream lines(std::move(text));
  std::string table;
  for (std::string line; std::getline(lines, line); table += '\n') {
    if (trimmed(line).empty() || trimmed(line).starts_with('#')) continue;
    if (is_record(trimmed(line))) {
      records.read(line);
    } else if (records.take_node()) {
      table.insert(0, spaced(records.take_names()));
      table += spaced(line);
    }
  }
  return table;
}

}  // namespace pinn::detail
