// From the cells that fill a solid to its boundary.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <pinn/geometry/detail/mesh/readers.hpp>

namespace pinn::detail::mesh {

enum class Form : std::uint8_t {
  point,
  line,
  triangle,
  quadrangle,
  tetrahedron,
  pyramid,
  prism,
  hexahedron
};

[[nodiscard]] int dim_of(Form form);
[[nodiscard]] int corner_count(Form form);

struct MeshCell {
  Form form = Form::point;
  /// In Gmsh's order. Those that the form does not have are -1.
  std::array<int, 8> corners{-1, -1, -1, -1, -1, -1, -1, -1};
  int label = 0;
  Place place;
};

/// Cells of any dimensions, some perhaps listed several times, with a label each time.
struct MeshCells {
  std::vector<Vec3> vertices;
  std::vector<MeshCell> cells;
  Labels labels;
};

/// The sides that belong to one cell alone, named by the cells of lower dimension that lie on them.
/// Triangles and quadrangles that do not share their z are themselves the boundary of a solid.
[[nodiscard]] Contents boundary_of(MeshCells mesh);

}  // namespace pinn::detail::mesh
