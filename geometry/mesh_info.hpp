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
  /// The number of triangles after splitting polygons, or of Gmsh's cells of the highest dimension.
  std::int64_t element_count = 0;
  /// A Gmsh file's physical names in its order, including those of subdomains and inner interfaces.
  std::vector<PhysicalName> physical_names;
};

}  // namespace pinn
