#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <pinn/geometry/mesh.hpp>

#include "meshes/writers.hpp"
#include "support/folder.hpp"

namespace pinn::test {

class MeshFiles : public InFolder {
 protected:
  /// Saves `bytes` under `name`, and reads that file.
  [[nodiscard]] Mesh load(const std::string& name, const std::string& bytes) const {
    std::filesystem::remove(folder /
                            name);  // rewriting a file in place makes ext4 wait for the disk
    overwrite(folder / name, bytes);
    return Mesh(folder / name);
  }

  const Skin brick = box_skin({0, 0, 0}, {1.5, 2, 3});
};

inline Mesh mesh_of(const Skin& skin, int dim = 3) {
  Points vertices(skin.vertices.size(), dim);
  for (Eigen::Index i = 0; i < vertices.rows(); ++i) {
    for (int axis = 0; axis < dim; ++axis) vertices(i, axis) = skin.vertices[i][axis];
  }
  return {vertices, skin.triangles};
}

using Strings = std::vector<std::string>;

inline Strings sorted_names(const Geometry& geometry) {
  Strings names = geometry.boundary_names();
  std::ranges::sort(names);
  return names;
}

/// Checks the volume and the measure of the boundary, to within the rounding of a few sums.
inline testing::AssertionResult has_measures(const Geometry& shape, double volume,
                                             double boundary) {
  const double found_volume = shape.measure(Region::interior);
  const double found_boundary = shape.measure(Region::boundary);
  if (std::abs(found_volume / volume - 1) < 1e-13 &&
      std::abs(found_boundary / boundary - 1) < 1e-13) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "they are " << found_volume << " and " << found_boundary;
}

}  // namespace pinn::test
