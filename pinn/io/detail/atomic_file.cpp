#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include <fmt/core.h>
#include <unistd.h>

#include <pinn/io/detail/atomic_file.hpp>

namespace pinn::detail {
namespace {

std::error_code write_and_sync(const std::filesystem::path& path, std::string_view contents) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "wbx"));
  const bool written =
      file != nullptr &&
      std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
      std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
  return written ? std::error_code() : std::error_code(errno, std::generic_category());
}

}  // namespace

void write_atomically(const std::filesystem::path& path, std::string_view contents) {
  const auto temporary =
      path.parent_path() / fmt::format(".pinn-{:08x}.tmp", std::random_device()());
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (!error) error = write_and_sync(temporary, contents);
  if (!error) std::filesystem::rename(temporary, path, error);
  if (!error) return;
  std::error_code ignored;
  std::filesystem::remove(temporary, ignored);
  throw std::system_error(error, "cannot write " + path.string());
}

}  // namespace pinn::detail
