// docs/files.md describes the formats.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <pinn/prediction/network.hpp>

namespace pinn {

/// Reads what `Model::save` wrote, or the network of a checkpoint. A file cannot hold code, so a
/// network that had transforms needs the same ones here; none, or others, is an error. Throws
/// `std::runtime_error`.
[[nodiscard]] Network load(const std::filesystem::path& path, const Transforms& transforms = {});

/// Reads a network like `load`, but requires it to match `fnn` in its layers, features and
/// transforms, or in its code.
[[nodiscard]] Network load_like(const std::filesystem::path& path, const FNN& fnn);

/// Writes what `load` reads, and involves no other rank. The file records the transforms' values at
/// a few points of `geometry`.
void save(const std::filesystem::path& path, const Network& network, const Geometry& geometry);

/// Reads the named columns of a CSV file, or datasets of an HDF5 file, side by side. Names match in
/// any letter case, a unit may be left out, and "0", "1" and so on pick columns by number. A cell
/// that is not a finite number is an error, which names its line or row. Throws
/// `std::runtime_error`.
[[nodiscard]] Points read_columns(const std::filesystem::path& path,
                                  const std::vector<std::string>& names);

}  // namespace pinn
