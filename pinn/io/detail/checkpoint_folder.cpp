#include <algorithm>
#include <charconv>
#include <string>

#include <fmt/format.h>

#include <pinn/io/detail/atomic_file.hpp>
#include <pinn/io/detail/checkpoint_folder.hpp>

namespace pinn::detail {
namespace {

constexpr std::string_view prefix = "checkpoint-";

/// Returns the serial number in a checkpoint's name, or 0 for any other file.
std::int64_t serial_of(const std::filesystem::path& file) {
  const std::string name = file.filename().string();
  if (!name.starts_with(prefix) || !name.ends_with(".h5")) return 0;
  std::int64_t serial = 0;
  const char* rest = std::from_chars(&name[prefix.size()], &name.back(), serial).ptr;
  return std::string_view(rest).starts_with("-step-") ? serial : 0;
}

}  // namespace

void CheckpointFolder::prepare() const {
  require_writable(path_);
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (is_temporary_for(prefix, entry.path())) std::filesystem::remove(entry.path());
  }
}

std::vector<std::filesystem::path> CheckpointFolder::list() const {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (serial_of(entry.path()) > 0) files.push_back(entry.path());
  }
  std::ranges::sort(files, {}, serial_of);
  return files;
}

std::filesystem::path CheckpointFolder::next_path(std::int64_t step) const {
  const std::vector<std::filesystem::path> files = list();
  const std::int64_t last = files.empty() ? 0 : serial_of(files.back());
  return path_ / fmt::format("{}{:06}-step-{}.h5", prefix, last + 1, step);
}

void CheckpointFolder::adopt(const std::filesystem::path& file) {
  own_.push_back(file);
  for (; own_.size() > 2; own_.pop_front()) std::filesystem::remove(own_.front());
}

void CheckpointFolder::adopt_the_one_before(const std::filesystem::path& file) {
  for (const std::filesystem::path& other : list()) {
    if (serial_of(other) == serial_of(file) - 1) adopt(other);
  }
}

}  // namespace pinn::detail
