#include <fstream>
#include <stdexcept>

#include <fmt/format.h>

#include <pinn/geometry/detail/mesh/readers.hpp>
#include <pinn/geometry/detail/mesh/scanner.hpp>

namespace pinn::detail::mesh {
namespace {

/// The limit on a file's size, which keeps every index and place within 32 bits.
constexpr std::uintmax_t most_bytes = (std::uintmax_t{1} << 31) - 1;

using Reader = Contents (*)(std::string_view);

Reader reader_for(const std::string& extension) {
  if (same_word(extension, ".stl")) return read_stl;
  if (same_word(extension, ".obj")) return read_obj;
  if (same_word(extension, ".msh")) return read_gmsh;
  throw std::invalid_argument("the name must end in .stl, .obj or .msh, to tell the format");
}

void check_is_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (status.type() == std::filesystem::file_type::not_found) {
    throw std::invalid_argument("there is no such file");
  }
  if (error) throw std::invalid_argument(error.message());
  if (is_directory(status)) throw std::invalid_argument("it is a folder, not a file");
  if (!is_regular_file(status)) throw std::invalid_argument("it is not a regular file");
}

std::string bytes_of(const std::filesystem::path& path) {
  const std::uintmax_t size = std::filesystem::file_size(path);
  if (size == 0) throw std::invalid_argument("the file is empty");
  if (size > most_bytes) {
    throw std::invalid_argument(fmt::format("it has {} bytes, but the limit is 2 GiB", size));
  }
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), std::ssize(bytes))) {
    throw std::invalid_argument("the file cannot be read; check its permissions");
  }
  return bytes;
}

/// Text in UTF-16 has a zero in every other byte, and every other byte only. The header of a binary
/// STL file may too, so look beyond it.
bool is_utf16(std::string_view bytes) {
  std::array<std::size_t, 2> zeros{};
  const std::size_t size = std::min<std::size_t>(bytes.size(), 1000);
  for (std::size_t i = 0; i < size; ++i) zeros[i % 2] += bytes[i] == '\0' ? 1 : 0;
  return std::ranges::min(zeros) == 0 && std::ranges::max(zeros) > size * 2 / 5;
}

}  // namespace

Contents read_file(const std::filesystem::path& path) {
  check_is_file(path);
  const Reader read = reader_for(path.extension().string());
  const std::string bytes = bytes_of(path);
  if (is_utf16(bytes)) throw std::invalid_argument("the text is in UTF-16; save it as UTF-8");
  return read(bytes);
}

}  // namespace pinn::detail::mesh
