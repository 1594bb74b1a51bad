// Gmsh's MSH format. In version 2.2 an element names its physical group; in version 4.1 it belongs
// to an entity, which names any number of them.
#include <unordered_map>

#include <fmt/format.h>

#include <pinn/geometry/detail/mesh/cells.hpp>
#include <pinn/geometry/detail/mesh/gmsh_fields.hpp>

namespace pinn::detail::mesh {
namespace {

struct ElementType {
  int number;
  Form form;
  /// The number of nodes in an element, of which the corners come first.
  int nodes;
};

using enum Form;
constexpr std::array<ElementType, 40> element_types{{
    {15, point, 1},        {1, line, 2},          {8, line, 3},          {26, line, 4},
    {27, line, 5},         {28, line, 6},         {2, triangle, 3},      {9, triangle, 6},
    {20, triangle, 9},     {21, triangle, 10},    {22, triangle, 12},    {23, triangle, 15},
    {24, triangle, 15},    {25, triangle, 21},    {3, quadrangle, 4},    {16, quadrangle, 8},
    {10, quadrangle, 9},   {36, quadrangle, 16},  {37, quadrangle, 25},  {38, quadrangle, 36},
    {4, tetrahedron, 4},   {11, tetrahedron, 10}, {29, tetrahedron, 20}, {30, tetrahedron, 35},
    {31, tetrahedron, 56}, {7, pyramid, 5},       {19, pyramid, 13},     {14, pyramid, 14},
    {118, pyramid, 30},    {119, pyramid, 55},    {6, prism, 6},         {18, prism, 15},
    {13, prism, 18},       {90, prism, 40},       {91, prism, 75},       {5, hexahedron, 8},
    {17, hexahedron, 20},  {12, hexahedron, 27},  {92, hexahedron, 64},  {93, hexahedron, 125},
}};

/// Tags of entities and of physical groups are unique only within a dimension.
using DimTag = std::pair<int, std::int64_t>;

class GmshReader {
 public:
  explicit GmshReader(std::string_view bytes) : in_(bytes) {}

  Contents read() && {
    while (in_.has_word()) read_section();
    label_cells();
    Contents contents = boundary_of(std::move(mesh_));
    contents.info.physical_names = std::move(names_);
    return contents;
  }

 private:
  /// Gmsh ignores text between sections, and sections that it does not know.
  void read_section() {
    const std::string_view title = in_.word();
    in_.rest_of_line();
    if (!title.starts_with('$')) return;
    const std::string end = fmt::format("$End{}", title.substr(1));
    const bool old = in_.is_version_2();
    if (same_word(title, "$PhysicalNames")) {
      read_names();
    } else if (same_word(title, "$Entities") || same_word(title, "$PartitionedEntities")) {
      read_entities(!same_word(title, "$Entities"));
    } else if (same_word(title, "$Nodes")) {
      old ? read_node_list() : read_blocks("nodes", &GmshReader::read_node_block);
    } else if (same_word(title, "$Elements")) {
      old ? read_element_list() : read_blocks("elements", &GmshReader::read_element_block);
    } else if (same_word(title, "$ParametricNodes")) {
      in_.fail("parametric nodes are read only in version 4.1; save with -format msh41");
    } else {
      in_.skip_past(end);
      return;
    }
    in_.expect(end);
  }

  void read_names() {
    for (auto left = in_.count_line("physical names"); left > 0; --left) {
      in_.has_word();
      const auto dim = static_cast<int>(in_.integer("a dimension"));
      const auto tag = static_cast<int>(in_.integer("a physical tag"));
      std::string_view name = in_.rest_of_line();
      if (name.starts_with('"')) name = name.substr(1, name.find('"', 1) - 1);
      names_.push_back({.name = std::string(name), .dim = dim, .tag = tag});
    }
  }

  std::vector<int> read_tags(std::string_view items) {
    std::vector<int> tags;
    for (auto left = in_.count_field(items); left > 0; --left) {
      tags.push_back(in_.int_field("a tag"));
    }
    return tags;
  }

  void skip_ints(std::int64_t count) {
    for (; count > 0; --count) in_.int_field("a tag");
  }

  void read_entities(bool partitioned) {
    if (partitioned) {
      in_.size_field("the number of partitions");
      skip_ints(2 * in_.count_field("ghost entities"));
    }
    std::array<std::int64_t, 4> counts{};
    for (std::int64_t& count : counts) count = in_.count_field("entities");
    for (int dim = 0; dim < 4; ++dim) {
      for (std::int64_t i = 0; i < counts[dim]; ++i) read_entity(dim, partitioned);
    }
  }

  void read_entity(int dim, bool partitioned) {
    const int tag = in_.int_field("an entity tag");
    if (partitioned) {
      skip_ints(2);  // the parent's dimension and tag
      read_tags("partitions");
    }
    in_.skip_reals(dim == 0 ? 3 : 6);  // a point, or a box
    groups_of_entity_[{dim, tag}] = read_tags("physical tags");
    if (dim > 0) read_tags("bounding entities");
  }

  /// `read_block` returns how many items its block had.
  void read_blocks(std::string_view items, std::int64_t (GmshReader::*read_block)()) {
    const std::int64_t blocks = in_.count_field("blocks");
    const std::int64_t declared = in_.count_field(items);
    const Place header = in_.place();
    in_.size_field("the lowest tag");
    in_.size_field("the highest tag");
    std::int64_t found = 0;
    for (std::int64_t block = 0; block < blocks; ++block) found += (this->*read_block)();
    if (found != declared) {
      refuse(header, fmt::format("the file declares {} {}, but has {}", declared, items, found));
    }
  }

  void read_node_tag() {
    const std::int64_t tag = in_.size_field("a node tag");
    if (!vertex_of_node_.emplace(tag, static_cast<int>(vertex_of_node_.size())).second) {
      in_.fail(fmt::format("node {} is defined twice", tag));
    }
  }

  void read_position(int parameters) {
    mesh_.vertices.push_back(in_.point_field());
    in_.skip_reals(parameters);
    in_.end_record();
  }

  void read_node_list() {
    for (auto left = in_.count_line("nodes"); left > 0; --left) {
      read_node_tag();
      read_position(0);
    }
  }

  std::int64_t read_node_block() {
    const int dim = in_.int_field("a dimension");
    if (dim < 0 || dim > 3) in_.fail_expecting("a dimension", std::to_string(dim));
    in_.int_field("an entity tag");
    const bool parametric = in_.int_field("0, or 1 for parametric nodes") != 0;
    const std::int64_t count = in_.count_field("nodes");
    for (std::int64_t i = 0; i < count; ++i) read_node_tag();
    for (std::int64_t i = 0; i < count; ++i) read_position(parametric ? dim : 0);
    return count;
  }

  const ElementType& read_type() {
    const int number = in_.int_field("an element type");
    const auto* type = std::ranges::find(element_types, number, &ElementType::number);
    if (type != element_types.end()) return *type;
    in_.fail(fmt::format("element type {} is not read; mesh with a lower order", number));
  }

  /// Until `label_cells`, a cell's label is the tag of its `owner`: a group (2.2) or entity (4.1).
  void read_cell(const ElementType& type, int owner) {
    MeshCell cell{.form = type.form, .label = owner, .place = in_.place()};
    for (int node = 0; node < type.nodes; ++node) {
      const std::int64_t tag = in_.size_field("a node tag");
      const auto vertex = vertex_of_node_.find(tag);
      if (vertex == vertex_of_node_.end()) {
        in_.fail(fmt::format("the element uses node {}, which is not in $Nodes", tag));
      }
      if (node < corner_count(type.form)) cell.corners[node] = vertex->second;
    }
    in_.end_record();
    mesh_.cells.push_back(cell);
  }

  /// Reads a cell that has `tags` tags. The first is the physical group, or 0 for none.
  void read_tagged_cell(const ElementType& type, std::int64_t tags) {
    const int group = tags > 0 ? in_.int_field("a physical tag") : 0;
    skip_ints(tags - 1);
    if (group != 0) groups_of_entity_.try_emplace({dim_of(type.form), group}, 1, group);
    read_cell(type, group);
  }

  void read_element_list() {
    std::int64_t left = in_.count_line("elements");
    while (left > 0) left -= in_.is_binary() ? read_element_run() : read_element_line();
  }

  std::int64_t read_element_line() {
    in_.size_field("an element tag");
    const ElementType& type = read_type();
    read_tagged_cell(type, in_.count_field("tags"));
    return 1;
  }

  std::int64_t read_element_run() {
    const ElementType& type = read_type();
    const std::int64_t count = in_.count_field("elements");
    const std::int64_t tags = in_.count_field("tags");
    for (std::int64_t i = 0; i < count; ++i) {
      in_.size_field("an element tag");
      read_tagged_cell(type, tags);
    }
    return count;
  }

  std::int64_t read_element_block() {
    in_.int_field("a dimension");
    const int entity = in_.int_field("an entity tag");
    const ElementType& type = read_type();
    const std::int64_t count = in_.count_field("elements");
    for (std::int64_t i = 0; i < count; ++i) {
      in_.size_field("an element tag");
      read_cell(type, entity);
    }
    return count;
  }

  /// A group without a name goes by its number. A tag's sign only says how an entity is turned.
  void label_cells() {
    std::map<DimTag, std::string> name_of_group;
    for (const PhysicalName& entry : names_) name_of_group[{entry.dim, entry.tag}] = entry.name;
    std::map<DimTag, int> label_of_entity;
    for (const auto& [entity, groups] : groups_of_entity_) {
      Labels::NameSet names;
      for (const std::int64_t group : groups) {
        const std::string& name = name_of_group[{entity.first, std::abs(group)}];
        names.insert(name.empty() ? std::to_string(std::abs(group)) : name);
      }
      label_of_entity[entity] = mesh_.labels.label_of(names);
    }
    for (MeshCell& cell : mesh_.cells) {
      cell.label = label_of_entity[{dim_of(cell.form), cell.label}];
    }
  }

  GmshFields in_;
  MeshCells mesh_;
  std::vector<PhysicalName> names_;
  /// The physical groups of each entity. In version 2.2, each group counts as an entity of its own.
  std::map<DimTag, std::vector<int>> groups_of_entity_;
  std::unordered_map<std::int64_t, int> vertex_of_node_;
};

}  // namespace

Contents read_gmsh(std::string_view bytes) { return GmshReader(bytes).read(); }

}  // namespace pinn::detail::mesh
