#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <utility>
#include <vector>

namespace pinn::detail {

/// A folder of files named checkpoint-SERIAL-step-STEP.h5. The serial number counts on from run to
/// run, so the newest is the last written, even after a new run has started from step 0.
class CheckpointFolder {
 public:
  explicit CheckpointFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Makes the folder, checks that it can be written, and removes what a killed writer left.
  void prepare() const;
  /// Oldest first.
  [[nodiscard]] std::vector<std::filesystem::path> list() const;
  [[nodiscard]] std::filesystem::path next_path(std::int64_t step) const;
  /// Counts a file as this run's, and removes all of those but the last two.
  void adopt(const std::filesystem::path& file);
  /// The same for the file whose serial number comes just before, if that is still there.
  void adopt_the_one_before(const std::filesystem::path& file);

 private:
  std::filesystem::path path_;
  std::deque<std::filesystem::path> own_;
};

}  // namespace pinn::detail
