#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

namespace pinn::detail {

/// A file that is written under a temporary name, so that its path always holds either the old
/// contents or the new. Without `commit`, nothing is left behind. Throws `std::system_error`.
class AtomicFile {
 public:
  /// Makes the folder if it is missing, and the temporary file with these `contents`.
  explicit AtomicFile(std::filesystem::path path, std::string_view contents = {});
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }
  /// Syncs the temporary file and renames it.
  void commit() const;

 private:
  void check(std::error_code error) const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
};

}  // namespace pinn::detail
