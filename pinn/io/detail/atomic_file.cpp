#include <array>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <tuple>

#include <fmt/format.h>
#include <unistd.h>

#include <pinn/detail/support/checksum.hpp>
#include <pinn/io/detail/atomic_file.hpp>

namespace pinn::detail {
namespace {

constexpr std::size_t seal_bytes = 16;

std::error_code last_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

/// Opens a file, and runs `work` on it, which says whether it succeeded.
template <class Work>
std::error_code with_file(const std::filesystem::path& path, const char* mode, const Work& work) {
  errno = 0;
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return last_error();
  const std::error_code error = work(file) ? std::error_code() : last_error();
  return std::fclose(file) == 0 || error ? error : last_error();
}

bool reaches_disk(std::FILE* file) { return std::fflush(file) == 0 && fsync(fileno(file)) == 0; }

}  // namespace

std::string contents_of(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::string contents(error ? 0 : size, '\0');
  const auto read = [&](std::FILE* file) {
    return std::fread(contents.data(), 1, size, file) == size;
  };
  if (!error) error = with_file(path, "rb", read);
  if (error) throw std::system_error(error, "cannot read " + path.string());
  return contents;
}

void write_atomically(const std::filesystem::path& path, std::string_view contents) {
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const std::filesystem::path temporary =
      folder /
      fmt::format(".{}.{:08x}.tmp", path.filename().string().substr(0, 64), std::random_device()());
  const auto write = [&](std::FILE* file) {
    return std::fwrite(contents.data(), 1, contents.size(), file) == contents.size() &&
           reaches_disk(file);
  };
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) error = with_file(temporary, "wbx", write);
  if (!error) std::filesystem::rename(temporary, path, error);
  if (error) {
    std::error_code ignored;
    std::filesystem::remove(temporary, ignored);
    throw std::system_error(error, "cannot write " + path.string());
  }
  // The new name should outlast a power cut too, but not every file system can sync a folder.
  std::ignore = with_file(folder, "r", reaches_disk);
}

bool is_temporary_for(std::string_view prefix, const std::filesystem::path& file) {
  const std::string name = file.filename().string();
  return name.starts_with(fmt::format(".{}", prefix)) && name.ends_with(".tmp");
}

void require_writable(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error = last_error();
  if (error) throw std::system_error(error, "cannot write " + folder.string());
}

std::string seal_for(std::string_view contents) {
  const auto sum = std::bit_cast<std::array<char, 8>>(checksum(std::span(contents)));
  return "pinnseal" + std::string(sum.begin(), sum.end());
}

bool is_sealed(const std::filesystem::path& path) {
  const std::string contents = contents_of(path);
  return contents.size() >= seal_bytes &&
         contents.ends_with(seal_for({contents.data(), contents.size() - seal_bytes}));
}

}  // namespace pinn::detail
