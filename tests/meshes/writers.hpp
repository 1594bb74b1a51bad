// Small meshes, and their bytes in each format.
#pragma once

#include <array>
#include <bit>
#include <string>
#include <vector>

namespace pinn::test {

using Position = std::array<double, 3>;

struct Skin {
  std::vector<Position> vertices;
  std::vector<std::array<int, 3>> triangles;
};

/// A box whose triangles face outward, two for each side: low x, high x, low y, and so on.
Skin box_skin(const Position& lower, const Position& upper);
/// A torus around the z axis, with radii 1 and `tube`.
Skin torus_skin(double tube, int around_axis, int around_tube);
/// The rectangle and the frame fill a region of the plane. The frame is [0, 3]² without its middle
/// ninth.
Skin rectangle_skin(double left, double bottom, double right, double top);
Skin frame_skin();
/// Both skins, with no vertex in common.
Skin operator+(Skin first, const Skin& second);

std::string stl_text(const Skin& skin, const std::string& name = "part");
/// The header starts with "solid", as many real ones do.
std::string stl_binary(const Skin& skin);
std::string obj_text(const Skin& skin);

struct GmshModel {
  struct Entity {
    int dim;
    int element_type;
    std::vector<int> groups;
    /// Each element's nodes, as positions in `nodes`.
    std::vector<std::vector<int>> elements;
  };
  struct Name {
    int dim;
    int group;
    std::string name;
  };

  std::vector<Position> nodes;
  std::vector<Entity> entities;
  std::vector<Name> names;
};

struct GmshFormat {
  bool version_2 = false;
  bool binary = false;
  std::endian order = std::endian::little;
};

inline constexpr std::array<GmshFormat, 6> gmsh_formats{{{false, false},
                                                         {false, true},
                                                         {false, true, std::endian::big},
                                                         {true, false},
                                                         {true, true},
                                                         {true, true, std::endian::big}}};

/// Node i has the tag 10 + 3i.
std::string gmsh_bytes(const GmshModel& model, GmshFormat format = {});

/// [0, 2] × [0, 1]: a quadrangle and two triangles, one clockwise. The left side is "inlet", the
/// right is group 7 with no name, the bottom and top are "no slip", and the top is also "lid". The
/// line x = 1 is "seam". The quadrangle is in two groups.
GmshModel channel_model();
/// The unit cube of six tetrahedra, with the side z = 0 called "floor".
GmshModel cube_model();

/// `text` with every `from` replaced. Throws if there is none.
std::string replaced(std::string text, const std::string& from, const std::string& to);

}  // namespace pinn::test
