// Tables of numbers as people save them. docs/files.md says which forms are read.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn::detail {

/// A table of numbers in a text file. Errors are `std::runtime_error`, with a message that is
/// worded to follow the file's name.
class CsvTable {
 public:
  /// Finds the encoding, the separator, the header and the first row.
  explicit CsvTable(std::string bytes);

  [[nodiscard]] std::size_t width() const { return width_; }
  /// The names of the columns, which are empty if there is no header.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// The column of this name, or else of this number, from 0.
  [[nodiscard]] std::size_t column(const std::string& name) const;
  /// Reads `columns` from every row. They must hold finite numbers; other columns may hold
  /// anything.
  [[nodiscard]] Points read(const std::vector<std::size_t>& columns) const;

 private:
  void find_first_row();
  void check_first_row();

  std::string text_;
  char separator_ = ',';
  std::size_t width_ = 0;
  std::vector<std::string> names_;
  /// Whether it is certain which column each name belongs to.
  bool names_fit_ = true;
  /// The line number of the first row of data, counted from 1.
  std::size_t first_row_ = 0;
};

}  // namespace pinn::detail
