// Reads tables of points and observations, and writes the results of pinn-predict.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <pinn/tensor.hpp>

namespace pinn::detail {

/// Reads points (N, dim) in float64, from CSV or HDF5. `names` picks columns or datasets, in any
/// letter case. Without `names`, it takes those called x, y and z if that fits, and otherwise all.
/// Without `dim`, any number of columns is accepted.
[[nodiscard]] Tensor read_points(const std::filesystem::path& path, std::optional<int> dim,
                                 const std::vector<std::string>& names = {});

/// Columns that belong together.
struct Quantity {
  std::string name;
  std::vector<std::string> column_names;
  /// The values, with a row for each point.
  Tensor values;
};

/// Writes HDF5, with a dataset for each quantity, if `path` ends in .h5 or .hdf5, and CSV if it
/// ends in .csv.
void write_quantities(const std::filesystem::path& path, const std::vector<Quantity>& quantities);
/// Throws unless `path` ends in .csv, .h5 or .hdf5.
void require_known_ending(const std::filesystem::path& path);

}  // namespace pinn::detail
