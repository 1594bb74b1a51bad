// The saved model. docs/files.md describes the format.
#pragma once

#include <filesystem>
#include <optional>

#include <pinn/nn/network.hpp>

namespace pinn::detail {

/// Code cannot be saved, so the file keeps what the transforms make of the points `probes`.
void write_model(const std::filesystem::path& path, const Network& network, const Tensor& probes);

/// Checks `transforms` against the file's record. The network is in the file's precision, or in
/// `dtype` if that is given.
[[nodiscard]] Network read_model(const std::filesystem::path& path, const Transforms& transforms,
                                 std::optional<at::ScalarType> dtype = {});

}  // namespace pinn::detail
