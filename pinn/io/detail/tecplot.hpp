// Tecplot's ASCII files.
#pragma once

#include <string>

namespace pinn::detail {

/// The names and the nodes of such a file, as a table with the same numbers of lines. Any other
/// text stays as it is. Throws `std::runtime_error` if the values do not come a point to a line.
[[nodiscard]] std::string without_tecplot_records(std::string text);

}  // namespace pinn::detail
