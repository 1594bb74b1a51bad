#include <cmath>
#include <optional>
#include <stdexcept>

#include "meshes/mesh_files.hpp"
#include "meshes/mutations.hpp"

namespace pinn::test {
namespace {

class MeshFuzzing : public MeshFiles {
 protected:
  /// Any other exception than the documented one fails the test.
  [[nodiscard]] std::optional<Mesh> try_load(const std::string& name,
                                             const std::string& bytes) const {
    try {
      return load(name, bytes);
    } catch (const std::runtime_error& error) {
      EXPECT_NE(std::string(error.what()).find(name), std::string::npos) << error.what();
      return {};
    }
  }

  void fuzz(const std::string& name, const std::string& original) {
    constexpr int rounds = 600;
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) {
      std::string bytes = original;
      for (int fault = 0; fault <= round % 3; ++fault) bytes = mutated(bytes, random_);
      const std::optional<Mesh> mesh = try_load(name, bytes);
      if (!mesh) continue;
      ++accepted;
      const double volume = mesh->measure(Region::interior);
      ASSERT_TRUE(std::isfinite(volume) && volume > 0) << bytes;
      ASSERT_TRUE(mesh->sample(Region::boundary, {.total = 4}).allFinite()) << bytes;
    }
    EXPECT_GT(accepted, 0) << "no mutant got past the parser";
    EXPECT_LT(accepted, rounds);
  }

 private:
  std::mt19937_64 random_{1};
};

TEST_F(MeshFuzzing, StlIsReadOrRefused) {
  fuzz("mutant.stl", stl_text(brick));
  fuzz("mutant.stl", stl_binary(brick));
}

TEST_F(MeshFuzzing, ObjIsReadOrRefused) {
  fuzz("mutant.obj", obj_text(brick + box_skin({0.5, 0.5, 0.5}, {1, 1, 1})));
  fuzz("mutant.obj",
       "o roof\nv 0 0 0\nv 2 0 0\nv 1 1 0\nv 2 2 0\nv 0 2 0\nv 0.5 1 1\ng a b\nf 1/1 2/1 3/1 4/1 "
       "5/1\n"
       "g c\nf 1 2 -1\nf 2 3 -1\nf 3 4 -1\nf 4 5 -1\nf 5 1 -1\n");
}

TEST_F(MeshFuzzing, GmshIsReadOrRefused) {
  for (const GmshFormat format : gmsh_formats) {
    fuzz("mutant.msh", gmsh_bytes(channel_model(), format));
    fuzz("mutant.msh", gmsh_bytes(cube_model(), format));
  }
}

}  // namespace
}  // namespace pinn::test
