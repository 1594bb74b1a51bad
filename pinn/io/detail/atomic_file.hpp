#pragma once

#include <filesystem>
#include <string_view>

namespace pinn::detail {

/// Writes a temporary file beside `path`, syncs it and renames it, so that `path` always holds
/// either the old contents or the new. Makes the folder if it is missing.
void write_atomically(const std::filesystem::path& path, std::string_view contents);

}  // namespace pinn::detail
