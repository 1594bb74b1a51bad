#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include <pinn/io/detail/atomic_file.hpp>

namespace pinn::detail {
namespace {

/// Opens a file, and runs `work` on it, which says whether it succeeded.
template <class Work>
std::error_code with_file(const std::filesystem::path& path, const char* mode, const Work& work) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), mode));
  if (file != nullptr && work(file.get())) return {};
  return {errno, std::generic_category()};
}

void discard(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::remove(path, ignored);
}

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path path, std::string_view contents)
    : path_(std::move(path)),
      temporary_(path_.parent_path() / fmt::format(".pinn-{:08x}.tmp", std::random_device()())) {
  std::error_code error;
  if (path_.has_parent_path()) std::filesystem::create_directories(path_.parent_path(), error);
  check(error);
  check(with_file(temporary_, "wbx", [&](std::FILE* file) {
    return contents.empty() ||
           (std::fwrite(contents.data(), contents.size(), 1, file) == 1 && std::fflush(file) == 0);
  }));
}

AtomicFile::~AtomicFile() { discard(temporary_); }

void AtomicFile::commit() const {
  check(with_file(temporary_, "r+b", [](std::FILE* file) { return fsync(fileno(file)) == 0; }));
  std::error_code error;
  std::filesystem::rename(temporary_, path_, error);
  check(error);
}

void AtomicFile::check(std::error_code error) const {
  if (!error) return;
  discard(temporary_);
  throw std::system_error(error, "cannot write " + path_.string());
}

}  // namespace pinn::detail
