// Tables: points and observations in, and the results of pinn-predict out.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <pinn/tensor.hpp>

namespace pinn::detail {

/// Points (N, dim) in float64, from CSV or HDF5. `names` picks columns or datasets, in any letter
/// case. Without them, it takes those called x, y and z if that fits, and otherwise all. Without
/// `dim`, it takes whatever they give.
[[nodiscard]] Tensor read_points(const std::filesystem::path& path, std::optional<int> dim,
                                 const std::vector<std::string>& names = {});

/// Columns that belong together.
struct Quantity {
  std::string name;
  std::vector<std::string> column_names;
  /// A row for each point.
  Tensor values;
};

/// As HDF5, with a dataset for each quantity, if `path` ends in .h5 or .hdf5; as CSV if in .csv.
void write_quantities(const std::filesystem::path& path, const std::vector<Quantity>& quantities);
/// Throws unless `path` has one of those endings.
void require_known_ending(const std::filesystem::path& path);

}  // namespace pinn::detail
