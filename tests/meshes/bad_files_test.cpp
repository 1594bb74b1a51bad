#include <limits>

#include <sys/stat.h>

#include "meshes/mesh_files.hpp"
#include "support/errors.hpp"

namespace pinn::test {
namespace {

class BadMeshFiles : public MeshFiles {
 protected:
  const std::string version_2 = gmsh_bytes(cube_model(), {.version_2 = true});
  const std::string version_4 = gmsh_bytes(cube_model());
};

TEST_F(BadMeshFiles, WhatIsNoMeshFileIsRefusedByName) {
  EXPECT_REFUSED(Mesh(folder / "lost.stl"), "lost.stl: there is no such file");
  EXPECT_REFUSED(Mesh(folder), "it is a folder");
  ASSERT_EQ(mkfifo((folder / "pipe.stl").c_str(), 0600), 0);
  EXPECT_REFUSED(Mesh(folder / "pipe.stl"), "not a regular file");
  EXPECT_REFUSED(load("a.stl", ""), "a.stl: the file is empty");
  EXPECT_REFUSED(load("a.step", "ISO-10303-21;"), "must end in .stl, .obj or .msh");
  EXPECT_REFUSED(load("a.stl", "<html>"), R"(line 1: expected "solid", but found "<html>")");
  EXPECT_REFUSED(load("a.msh", "(0 \"Fluent\")"), "line 1: expected \"$MeshFormat\"");
  EXPECT_REFUSED(load("a.obj", "v 0 0 0\n"), "there are no faces");
  EXPECT_REFUSED(load("a.obj", "cstype bspline\nsurf 0 1 0 1 1 2"), "line 2: free-form");

  std::string wide = "\xFF\xFE";
  for (const char c : stl_text(brick)) wide += {c, '\0'};
  EXPECT_REFUSED(load("a.stl", wide), "UTF-16");

  std::filesystem::resize_file(folder / "a.stl", std::uintmax_t{1} << 31);  // sparse
  EXPECT_REFUSED(Mesh(folder / "a.stl"), "the limit is 2 GiB");
}

TEST_F(BadMeshFiles, EveryTruncationIsRefused) {
  std::vector<std::pair<std::string, std::string>> files{{"cut.stl", stl_binary(brick)},
                                                         {"cut.stl", stl_text(brick, "")},
                                                         {"cut.obj", obj_text(brick)}};
  for (const auto format : gmsh_formats) {
    files.emplace_back("cut.msh", gmsh_bytes(cube_model(), format));
  }
  for (const auto& file : files) {
    const std::string& bytes = file.second;
    for (std::size_t size = 0; size <= bytes.find_last_not_of(" \n"); ++size) {
      ASSERT_TRUE(refuses([&] { return load(file.first, bytes.substr(0, size)); }, file.first))
          << bytes.substr(0, size);
    }
  }
  EXPECT_REFUSED(
      load("a.stl", stl_binary(brick).substr(0, 600)),
      "byte 80: the header declares 12 triangles, but the file holds 10; is it truncated?");
  EXPECT_REFUSED(load("a.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 1 2"),
                 "line 4: expected a coordinate, but the file ends; is it truncated?");
}

TEST_F(BadMeshFiles, WrongCountsAreRefused) {
  EXPECT_REFUSED(load("a.stl", stl_binary(brick).replace(80, 4, 4, '\xFF')), "declares 4294967295");
  EXPECT_REFUSED(load("a.stl", stl_binary(brick).replace(80, 4, 4, '\0')), "declares 0 triangles");
  EXPECT_REFUSED(load("a.msh", replaced(version_2, "$Nodes\n8", "$Nodes\n999999999999")),
                 "line 9: the file declares 999999999999 nodes, but only");
  EXPECT_REFUSED(load("a.msh", replaced(version_2, "$Nodes\n8", "$Nodes\n-8")),
                 "declares -8 nodes");
  EXPECT_REFUSED(load("a.msh", replaced(version_2, "$Nodes\n8", "$Nodes\n7")),
                 "line 17: expected \"$EndNodes\", but found \"31\"");
  EXPECT_REFUSED(load("a.msh", replaced(version_4, "$Nodes\n1 8", "$Nodes\n1 9")),
                 "declares 9 nodes, but has 8");

  std::string binary = gmsh_bytes(cube_model(), {.binary = true});
  const std::size_t count = binary.find("$Nodes\n") + 7;
  EXPECT_REFUSED(
      load("a.msh", binary.replace(count, 8, 8, '\x7F')),
      "byte " + std::to_string(count) + ": the file declares 9187201950435737471 blocks");

  std::string face = "v 0 0 0\nf";
  for (int i = 0; i <= 10'000; ++i) face += " 1";
  EXPECT_REFUSED(load("a.obj", face), "line 2: the face has 10001 corners");
}

TEST_F(BadMeshFiles, IndicesOutOfRangeAreRefused) {
  const auto with_face = [&](const char* face) { return load("a.obj", obj_text(brick) + face); };
  EXPECT_REFUSED(with_face("f 1 2 9"), "line 21: the face uses vertex 9, but the file has only 8");
  EXPECT_REFUSED(with_face("f 1 2 0"), "line 21: the face uses vertex 0");
  EXPECT_REFUSED(with_face("f 1 2 -9"), "line 21: the face uses vertex -9");
  EXPECT_REFUSED(with_face("f 1 2 4294967297"), "line 21: the face uses vertex 4294967297");
  EXPECT_REFUSED(with_face("f 1 2\n"), "line 21: expected a vertex number, but the line ends");
  EXPECT_REFUSED(load("a.msh", replaced(version_2, "10 13 19 31", "10 13 19 32")),
                 "line 23: the element uses node 32");
  EXPECT_REFUSED(load("a.msh", replaced(version_2, "\n13 1 0 0", "\n10 1 0 0")),
                 "line 11: node 10 is defined twice");
}

TEST_F(BadMeshFiles, CoordinatesMustBeFiniteNumbers) {
  const auto with = [&](const char* x) {
    return load("a.obj", replaced(obj_text(brick), "1.5", x));
  };
  EXPECT_REFUSED(with("nan"), "line 2: the coordinate nan is not finite");
  EXPECT_REFUSED(with("-inf"), "line 2: the coordinate -inf is not finite");
  EXPECT_REFUSED(with("1e200"), "line 2: the coordinate 1e+200 is beyond 1e30");
  EXPECT_REFUSED(with("1e999"), "line 2: expected a coordinate, but found \"1e999\"");
  EXPECT_REFUSED(with("1.5mm"), "line 2: expected a coordinate, but found \"1.5mm\"");
  EXPECT_REFUSED(with("1.#QNAN"), "line 2: expected a coordinate, but found \"1.#QNAN\"");

  Skin skin = brick;
  skin.vertices[0][1] = std::numeric_limits<double>::infinity();
  EXPECT_REFUSED(load("a.stl", stl_binary(skin)), "byte 100: the coordinate inf is not finite");
}

TEST_F(BadMeshFiles, AHoleIsRefusedWithItsPlace) {
  Skin skin = brick;
  skin.triangles.pop_back();
  EXPECT_REFUSED(load("a.obj", obj_text(skin)),
                 "a.obj: line 9: the surface is open: 3 edges have a face on one side only, the "
                 "first from (0, 0, 3) to (0, 2, 3)");
}

TEST_F(BadMeshFiles, AFaceMustNotCrossItself) {
  EXPECT_REFUSED(load("a.obj", "v 0 0 0\nv 1 1 0\nv 1 0 0\nv 0 1 0\nf 1 2 3 4"),
                 "line 5: the outline of the face crosses itself");
}

TEST_F(BadMeshFiles, GmshFilesThatCannotBeUsedSayWhatToDo) {
  EXPECT_REFUSED(load("a.msh", replaced(version_4, "4.1 0", "4 0")),
                 "line 2: version 4 is not read");
  EXPECT_REFUSED(load("a.msh", replaced(version_2, "Nodes", "ParametricNodes")), "-format msh41");
  GmshModel model = channel_model();
  model.entities.back().element_type = 46;
  EXPECT_REFUSED(load("a.msh", gmsh_bytes(model)), "element type 46 is not read");
  model.entities.resize(3);
  EXPECT_REFUSED(load("a.msh", gmsh_bytes(model)), "add one for the domain");
}

}  // namespace
}  // namespace pinn::test
