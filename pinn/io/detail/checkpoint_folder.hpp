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
  /// Returns the checkpoints in the folder, oldest first.
  [[nodiscard]] std::vector<std::filesystem::path> list() const;
  [[nodiscard]] std::filesystem::path next_path(std::int64_t step) const;
  /// Counts a file as this run's, and removes all of this run's files but the last two.
  void adopt(const std::filesystem::path& file);
  /// Adopts the checkpoint whose serial number comes just before that of `file`, if it still
  /// exists.
  void adopt_the_one_before(const std::filesystem::path& file);

 private:
  std::filesystem::path path_;
  std::deque<std::filesystem::path> own_;
};

}  // namespace pinn::detail
