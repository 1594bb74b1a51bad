// Reads and writes whole files. These functions throw `std::system_error`, which names the file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pinn::detail {

[[nodiscard]] std::string contents_of(const std::filesystem::path& path);

/// Writes under a temporary name, syncs and renames, so that `path` always holds either the old
/// contents or the new. Makes the folder if it is missing.
void write_atomically(const std::filesystem::path& path, std::string_view contents);
/// Whether `file` is the temporary one for a name that starts with `prefix`.
[[nodiscard]] bool is_temporary_for(std::string_view prefix, const std::filesystem::path& file);
/// Makes the folder if it is missing, and checks that it takes new files.
void require_writable(const std::filesystem::path& folder);

/// A seal is 16 bytes at the end of a file: "pinnseal", then a checksum of all before the seal.
[[nodiscard]] std::string seal_for(std::string_view contents);
[[nodiscard]] bool is_sealed(const std::filesystem::path& path);
inline constexpr const char* broken_seal = "is cut short or damaged: its checksum does not match";

}  // namespace pinn::detail
