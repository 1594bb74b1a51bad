// Tecplot's ASCII files.
#pragma once

#include <string>

namespace pinn::detail {

/// Converts a Tecplot file to a table of its names and nodes, with the same line numbers. Any other
/// text is returned as it is. Throws `std::runtime_error` unless each point is on one line.
[[nodiscard]] std::string without_tecplot_records(std::string text);

}  // namespace pinn::detail
