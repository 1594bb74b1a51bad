#include <cctype>
#include <cmath>

#include "meshes/mesh_files.hpp"

namespace pinn::test {
namespace {

using Row = Eigen::RowVectorXd;

class MeshFormats : public MeshFiles {};

TEST_F(MeshFormats, EverySurfaceFormatGivesTheSameSolid) {
  const Draw draw{.total = 50};
  const Mesh reference = load("a.obj", obj_text(brick));
  for (const Mesh& mesh :
       {reference, load("a.stl", stl_text(brick)), load("A.STL", stl_binary(brick))}) {
    EXPECT_TRUE(has_measures(mesh, 9, 27));
    EXPECT_EQ(mesh.info().element_count, 12);
    EXPECT_EQ(mesh.bounds().upper, (Row{{1.5, 2, 3}}));
    EXPECT_EQ(mesh.sample(Region::boundary, draw), reference.sample(Region::boundary, draw));
  }
}

std::vector<std::string> as_people_save(const std::string& text) {
  std::string upper = text;
  std::ranges::transform(text, upper.begin(), [](unsigned char c) { return std::toupper(c); });
  return {"\xEF\xBB\xBF" + text,
          replaced(text, "\n", "\r\n"),
          replaced(text, "\n", "\r"),
          replaced(text, " ", " \t "),
          replaced(text, "\n", " \t\n\n  "),
          "# exported\n" + replaced(text, "\n", "\n# a comment\n"),
          text.substr(0, text.size() - 1),
          text + "\x1A",
          upper,
          replaced(text, "1.5", "+1.5E+000"),
          replaced(text, "1.5", "0.15D+01"),
          replaced(text, "1.5", "1,5")};
}

TEST_F(MeshFormats, TextReadsTheSameHoweverItIsSaved) {
  GmshModel cells = cube_model();
  cells.nodes = brick.vertices;
  for (const auto& [name, text] : {std::pair("a.stl", stl_text(brick)),
                                   {"a.obj", obj_text(brick)},
                                   {"a.msh", gmsh_bytes(cells)},
                                   {"a.msh", gmsh_bytes(cells, {.version_2 = true})}}) {
    for (const std::string& saved : as_people_save(text)) {
      SCOPED_TRACE(saved);
      EXPECT_TRUE(has_measures(load(name, saved), 9, 27));
    }
  }
}

TEST_F(MeshFormats, StlNormalsMayBeAnything) {
  for (const char* normal : {"facet normal -1.#IND nan 1", "facet"}) {
    const std::string text = replaced(stl_text(brick), "facet normal 0 0 0", normal);
    EXPECT_TRUE(has_measures(load("a.stl", text), 9, 27));
  }
}

TEST_F(MeshFormats, StlSolidsNamePartsOfOneSurface) {
  Skin inlet = brick, wall = brick;
  inlet.triangles.resize(2);
  wall.triangles.erase(wall.triangles.begin(), wall.triangles.begin() + 2);
  const Mesh mesh = load("a.stl", stl_text(inlet, "inlet") + stl_text(wall, "outer wall"));
  EXPECT_EQ(sorted_names(mesh), (Strings{"inlet", "outer wall"}));
  EXPECT_DOUBLE_EQ(mesh.measure("inlet"), 6);
  EXPECT_DOUBLE_EQ(mesh.measure("outer wall"), 21);
}

TEST_F(MeshFormats, ObjTakesEveryKindOfCornerAndNamesItsGroups) {
  const Mesh mesh = load("a.obj",
                         "mtllib a.mtl\no wedge\nv 0 0 0 1\nv 1 0 0 0.5 0.5 0.5\nv 0 1 0\n"
                         "vt 0 0\nvn 0 0 1\ng base hot\nusemtl steel\ns off\nf -3/1 -2/1 -1/1\n"
                         "g\nf 1//1 2//1 4//1 # vertex 4 follows\nv 0 0 1\nl 1 2\n"
                         "f 1/1/1 3/1/1 \\\n 4/1/1\ng hot\nf -3 -2 -1\n");
  EXPECT_TRUE(has_measures(mesh, 1.0 / 6, 1.5 + std::sqrt(0.75)));
  EXPECT_EQ(sorted_names(mesh), (Strings{"base", "hot", "wedge"}));
  EXPECT_DOUBLE_EQ(mesh.measure("base"), 0.5);
  EXPECT_DOUBLE_EQ(mesh.measure("hot"), 0.5 + std::sqrt(0.75));
}

TEST_F(MeshFormats, ConcaveFacesAreCoveredOnceFromAnyFirstCorner) {
  // A U of area 5 and perimeter 12, with two corners that are straight, extruded by 1.
  const std::vector<std::string> outline{"0 0", "1 0", "2 0", "3 0", "3 2",
                                         "2 2", "2 1", "1 1", "1 2", "0 2"};
  const int size = 10;
  for (int first = 0; first < size; ++first) {
    std::string text, floor = "f", roof = "\nf";
    for (int i = 0; i < size; ++i) {
      const std::string& corner = outline[(first + i) % size];
      text.append("v ").append(corner).append(" 0\nv ").append(corner).append(" 1\nf");
      for (const int k : {0, 2, 3, 1}) text += ' ' + std::to_string((2 * i + k) % (2 * size) + 1);
      text += '\n';
      floor += ' ' + std::to_string(2 * i + 1);
      roof += ' ' + std::to_string(2 * i + 2);
    }
    const Mesh mesh = load("a.obj", text.append(floor).append(roof));
    EXPECT_TRUE(has_measures(mesh, 5, 22));
    EXPECT_FALSE(mesh.inside(Row{{1.5, 1.5, 1}}));
  }
}

TEST_F(MeshFormats, GmshGroupsOnTheBoundaryBecomeItsNames) {
  for (const GmshFormat format : gmsh_formats) {
    const Mesh mesh = load("a.msh", gmsh_bytes(channel_model(), format));
    EXPECT_EQ(mesh.dim(), 2);
    EXPECT_TRUE(has_measures(mesh, 2, 6));
    EXPECT_EQ(mesh.info().element_count, 3);
    EXPECT_EQ(mesh.info().physical_names.at(4),
              (PhysicalName{.name = "fluid", .dim = 2, .tag = 1}));
    EXPECT_EQ(sorted_names(mesh), (Strings{"7", "inlet", "lid", "no slip"}));
    EXPECT_DOUBLE_EQ(mesh.measure("no slip"), 4);
    EXPECT_TRUE((mesh.sample("lid", {.total = 20}).col(1).array() == 1).all());
    EXPECT_EQ(mesh.normal(Row{{0, 0}}, "inlet"), (Row{{-1, 0}}));
    EXPECT_EQ(mesh.normal(Row{{2, 0.5}}), (Row{{1, 0}}));
    EXPECT_FALSE(mesh.on_boundary(Row{{1, 0.5}})) << "the seam is inside";
  }
}

TEST_F(MeshFormats, GmshTetrahedraGiveTheirOuterFaces) {
  for (const GmshFormat format : gmsh_formats) {
    const Mesh mesh = load("a.msh", gmsh_bytes(cube_model(), format));
    EXPECT_TRUE(has_measures(mesh, 1, 6));
    EXPECT_EQ(mesh.info().element_count, 6);
    EXPECT_DOUBLE_EQ(mesh.measure("floor"), 1);
    EXPECT_EQ(mesh.normal(Row{{0.5, 0.5, 0}}), (Row{{0, 0, -1}}));
  }
}

TEST_F(MeshFormats, GmshCellsOfAllFormsAndOrdersFitTogether) {
  // A cube with a pyramid on top and a prism at its side.
  GmshModel house{.nodes = box_skin({0, 0, 0}, {1, 1, 1}).vertices};
  house.nodes.insert(house.nodes.end(), {{0.5, 0.5, 1.5}, {2, 0, 0}, {2, 1, 0}, {9, 9, 9}});
  house.entities = {{3, 5, {}, {{0, 1, 3, 2, 4, 5, 7, 6}}},
                    {3, 7, {}, {{4, 5, 7, 6, 8}}},
                    {3, 6, {}, {{1, 9, 5, 3, 10, 7}}}};
  const auto expect_house = [&] {
    EXPECT_TRUE(has_measures(load("a.msh", gmsh_bytes(house)), 5.0 / 3, 6 + 2 * std::sqrt(2)));
  };
  expect_house();
  house.entities[2] = {3, 5, {}, {{1, 9, 10, 3, 5, 5, 7, 7}}};  // the prism as a hexahedron
  expect_house();
  house.entities[0].element_type = 17;  // 20 nodes, of which only the corners count
  house.entities[0].elements[0].resize(20, 11);
  expect_house();
}

TEST_F(MeshFormats, GmshTrianglesInSpaceBoundASolid) {
  GmshModel model{.nodes = brick.vertices, .names{{2, 1, "inlet"}}};
  for (const auto& [a, b, c] : brick.triangles) {
    model.entities.push_back({2, 2, {model.entities.size() < 2 ? -1 : 2}, {{a, b, c}}});
  }
  const Mesh mesh = load("a.msh", gmsh_bytes(model));
  EXPECT_TRUE(has_measures(mesh, 9, 27));
  EXPECT_DOUBLE_EQ(mesh.measure("inlet"), 6);
}

TEST_F(MeshFormats, GmshPartitionsParametersAndOtherSectionsChangeNothing) {
  const Mesh mesh = load("a.msh",
                         "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Comments\n$Nodes\n$EndComments\n"
                         "$PhysicalNames\n1\n1 4 \"edge #1\"\n$EndPhysicalNames\nA remark.\n"
                         "$PartitionedEntities\n2\n1\n9 2\n0 1 1 0\n"
                         "5 1 1 1 2 0 0 0 1 0 0 1 4 0\n6 2 1 1 2 0 0 0 1 1 0 0 1 5\n"
                         "$EndPartitionedEntities\n"
                         "$Nodes\n2 3 1 3\n1 5 1 2\n1\n2\n0 0 5 0\n3 0 5 1\n2 6 1 1\n3\n0 4 5 0 1\n"
                         "$EndNodes\n$Elements\n2 2 1 2\n1 5 1 1\n1 1 2\n2 6 2 1\n2 1 2 3\n"
                         "$EndElements\n$NodeData\n1\n\"u\"\n$EndNodeData\n");
  EXPECT_TRUE(has_measures(mesh, 6, 12));
  EXPECT_DOUBLE_EQ(mesh.measure("edge #1"), 3);
}

}  // namespace
}  // namespace pinn::test
