#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pinn {

/// An entry of a Gmsh file's $PhysicalNames.
struct PhysicalName {
  std::string name;
  int dim = 0;
  int tag = 0;

  friend bool operator==(const PhysicalName&, const PhysicalName&) = default;
};

/// What a mesh was made from.
struct MeshInfo {
  /// Triangles, after splitting polygons; for Gmsh, the cells of the highest dimension.
  std::int64_t element_count = 0;
  /// In the file's order, those of subdomains and internal interfaces too.
  std::vector<PhysicalName> physical_names;
};

}  // namespace pinn
