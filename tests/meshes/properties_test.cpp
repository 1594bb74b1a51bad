// What holds for every shape holds for meshes.
#include <pinn/geometry/hypercube.hpp>

#include "geometry/properties.hpp"
#include "meshes/mesh_files.hpp"

namespace pinn::test {
namespace {

/// Returns `skin` turned off the axes, scaled by `size`, and moved `distance` sizes from the
/// origin.
Skin placed(Skin skin, double size, double distance) {
  for (auto& [x, y, z] : skin.vertices) {
    const Position turned{0.8 * x - 0.6 * y, 0.6 * x + 0.8 * y, z};
    x = size * (turned[0] + 0.8 * distance);
    y = size * (turned[1] - 0.6 * distance);
    z = size * turned[2];
  }
  return skin;
}

void expect_properties_anywhere(const Skin& skin, int dim) {
  std::size_t turn = 0;
  for (const double size : {1e-6, 1.0, 1e6}) {
    for (const double distance : {0.0, 1000.0}) {
      SCOPED_TRACE(testing::Message() << "size " << size << ", distance " << distance);
      const Mesh mesh = mesh_of(placed(skin, size, distance), dim);
      expect_properties(mesh, {.total = 63, .sequence = all_sequences[turn++]});
    }
  }
}

TEST(MeshProperties, HoldForATorus) { expect_properties_anywhere(torus_skin(0.3, 24, 12), 3); }

TEST(MeshProperties, HoldForBodiesWithACavity) {
  const Skin hollow = box_skin({0, 0, 0}, {3, 3, 3}) + box_skin({1, 1, 1}, {2, 2, 2});
  expect_properties_anywhere(hollow + box_skin({4, 0, 0}, {5, 1, 2}), 3);
}

TEST(MeshProperties, HoldInThePlane) { expect_properties_anywhere(frame_skin(), 2); }

TEST(MeshProperties, HoldForAWire) {
  const Mesh wire = mesh_of(placed(torus_skin(0.01, 24, 5), 1, 0));
  for (const Sequence sequence : all_sequences) {
    expect_properties(wire, {.total = 63, .sequence = sequence});
  }
}

TEST(MeshProperties, HoldAfterCuttingAndMoving) {
  const Mesh torus = mesh_of(torus_skin(0.3, 24, 12));
  const Hypercube block({0, -2, -0.1}, {2, 0.5, 1});
  const Geometry plate = mesh_of(frame_skin(), 2) - Rectangle({1, 0}, {2, 1});
  const std::array<Geometry, 6> shapes{torus - block,
                                       block - torus,
                                       torus | block,
                                       torus & block,
                                       torus.rotated_about({1, 2, 3}, 0.4).scaled(1e-3),
                                       plate.rotated(0.4).translated({50, 50})};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    expect_properties(shapes[i], {.total = 63, .sequence = all_sequences[i]});
  }
}

}  // namespace
}  // namespace pinn::test
