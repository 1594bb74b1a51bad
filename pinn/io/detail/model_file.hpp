// The saved model, alone or as part of a checkpoint. docs/files.md describes the format.
#pragma once

#include <filesystem>
#include <optional>

#include <pinn/io/detail/hdf5.hpp>
#include <pinn/prediction/network.hpp>

namespace pinn::detail {

inline constexpr Format model_format{"pinn model", 1};
inline constexpr Format checkpoint_format{"pinn checkpoint", 1};

/// Adds a network to the file. Code cannot be saved, so the file records the transforms' values at
/// some points of `geometry`.
void add_network(Hdf5Writer& file, const Network& network, const Geometry& geometry);

/// Opens a model or a checkpoint. Errors here and below are worded to follow the file's name.
[[nodiscard]] Hdf5Reader open_model(const std::filesystem::path& path);

/// Reads the network, and checks `transforms` against the file's record. The network is in the
/// file's precision, or in `dtype` if that is given.
[[nodiscard]] Network read_network(const Hdf5Reader& file, const Transforms& transforms,
                                   std::optional<at::ScalarType> dtype = {});
/// Reads a network like `read_network`, and throws unless it matches `fnn`.
[[nodiscard]] Network read_network_like(const FNN& fnn, const Hdf5Reader& file,
                                        std::optional<at::ScalarType> dtype = {});

}  // namespace pinn::detail
