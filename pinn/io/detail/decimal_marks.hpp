#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace pinn::detail {

/// Watches that a table's points and commas are decimal marks, and do not group digits. Errors are
/// `std::runtime_error`.
class DecimalMarks {
 public:
  /// Records a number from a column that is read. All such numbers must have the same mark.
  void note(const std::string& cell, std::size_t line);
  /// Inspects a cell of any column, which may show what the table's decimal mark is.
  void witness(const std::string& cell);
  /// Refuses a number such as 101,325 if the rest of the table suggests that it is grouped.
  void require_certainty(char separator) const;

 private:
  /// The first number that is read and has a mark, and its line.
  std::string first_;
  std::size_t line_ = 0;
  /// Whether some number can only have a decimal point, and whether one can only have a comma.
  std::array<bool, 2> is_proved_{};
};

}  // namespace pinn::detail
