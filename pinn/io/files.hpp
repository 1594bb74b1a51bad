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

/// The same for a network that must be `fnn`, in its layers, features and transforms, or its code.
[[nodiscard]] Network load_like(const std::filesystem::path& path, const FNN& fnn);

/// Writes what `load` reads, and involves no other rank. The file keeps what the transforms make of
/// a few points of `geometry`.
void save(const std::filesystem::path& path, const Network& network, const Geometry& geometry);

/// These columns of a CSV file, or these datasets of an HDF5 file side by side, by name and in any
/// letter case. A unit may be left out, and "0", "1" and so on pick columns by number. A cell that
/// is not a finite number is an error, which names its line or row. Throws `std::runtime_error`.
[[nodiscard]] Points read_columns(const std::filesystem::path& path,
                                  const std::vector<std::string>& names);

}  // namespace pinn
