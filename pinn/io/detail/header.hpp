// The names of a table's columns.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinn::detail {

/// Splits a line at spaces into `width` names, which may have several words, as "u (m/s)" has.
/// Returns none if neither the units nor the wider gaps give that many.
[[nodiscard]] std::vector<std::string> names_in(std::string_view line, std::size_t width);

/// Finds `name` in `present`, in any letter case, and with or without its unit. Throws
/// `std::runtime_error` if it is there more than once.
[[nodiscard]] std::optional<std::size_t> place_of(const std::string& name,
                                                  const std::vector<std::string>& present);

/// The names of the coordinates, if all of one usual set are `present`; else none.
[[nodiscard]] std::vector<std::string> usual_names(int dim,
                                                   const std::vector<std::string>& present);

}  // namespace pinn::detail
