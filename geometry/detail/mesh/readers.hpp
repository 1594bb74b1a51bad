// Readers throw std::invalid_argument, and take memory only for what they have really read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include <pinn/geometry/detail/mesh/surface.hpp>
#include <pinn/geometry/mesh_info.hpp>

namespace pinn::detail::mesh {

struct Contents {
  Surface surface;
  MeshInfo info;
};

/// Chooses a reader by the extension. Errors do not name the file.
[[nodiscard]] Contents read_file(const std::filesystem::path& path);

[[nodiscard]] Contents read_stl(std::string_view bytes);
[[nodiscard]] Contents read_obj(std::string_view bytes);
[[nodiscard]] Contents read_gmsh(std::string_view bytes);

}  // namespace pinn::detail::mesh
