#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <numbers>
#include <stdexcept>

#include "meshes/writers.hpp"

namespace pinn::test {
namespace {

/// Writes numbers as words or as bytes.
struct Output {
  bool binary = false;
  std::endian order = std::endian::little;
  std::string bytes;

  template <class Number>
  void put(Number number) {
    if (binary) {
      auto raw = std::bit_cast<std::array<char, sizeof(Number)>>(number);
      if (order != std::endian::native) std::ranges::reverse(raw);
      bytes.append(raw.begin(), raw.end());
    } else {
      std::array<char, 32> digits{};
      if (!bytes.empty() && !bytes.ends_with('\n')) bytes += ' ';
      bytes.append(digits.data(), std::to_chars(digits.data(), &digits.back(), number).ptr);
    }
  }

  /// Writes the numbers, and in a text file ends the line.
  template <class... Numbers>
  void record(Numbers... numbers) {
    (put(numbers), ...);
    if (!binary) bytes += '\n';
  }

  void line(const std::string& text) { bytes += text + '\n'; }
  void end_section(const std::string& name) { line((binary ? "\n$End" : "$End") + name); }
};

using Size = std::uint64_t;

int tag_of(std::size_t node) { return 10 + 3 * static_cast<int>(node); }

void write_version_2(const GmshModel& model, Output& out) {
  out.line("$Nodes\n" + std::to_string(model.nodes.size()));
  for (std::size_t i = 0; i < model.nodes.size(); ++i) {
    out.record(tag_of(i), model.nodes[i][0], model.nodes[i][1], model.nodes[i][2]);
  }
  out.end_section("Nodes");

  Output list{.binary = out.binary, .order = out.order};
  int count = 0;
  for (const auto& entity : model.entities) {
    for (const int group : entity.groups.empty() ? std::vector{0} : entity.groups) {
      if (out.binary) list.record(entity.element_type, static_cast<int>(entity.elements.size()), 2);
      for (const auto& element : entity.elements) {
        list.put(++count);
        if (!out.binary) list.put(entity.element_type), list.put(2);
        list.put(group), list.put(1);
        for (const int node : element) list.put(tag_of(node));
        list.record();
      }
    }
  }
  out.line("$Elements\n" + std::to_string(count));
  out.bytes += list.bytes;
  out.end_section("Elements");
}

void write_entities(const GmshModel& model, Output& out) {
  out.line("$Entities");
  for (int dim = 0; dim < 4; ++dim) {
    out.put<Size>(std::ranges::count(model.entities, dim, &GmshModel::Entity::dim));
  }
  out.record();
  int tag = 0;
  for (const auto& entity : model.entities) {
    out.put(++tag);
    for (int i = 0; i < (entity.dim == 0 ? 3 : 6); ++i) out.put(0.0);
    out.put<Size>(entity.groups.size());
    for (const int group : entity.groups) out.put(group);
    if (entity.dim > 0) out.put<Size>(0);
    out.record();
  }
  out.end_section("Entities");
}

void write_version_4(const GmshModel& model, Output& out) {
  write_entities(model, out);
  const Size nodes = model.nodes.size();
  out.line("$Nodes");
  out.record<Size, Size, Size, Size>(1, nodes, tag_of(0), tag_of(nodes - 1));
  out.record(2, 1, 0, nodes);
  for (Size i = 0; i < nodes; ++i) out.record<Size>(tag_of(i));
  for (const auto& [x, y, z] : model.nodes) out.record(x, y, z);
  out.end_section("Nodes");

  Size elements = 0, written = 0;
  for (const auto& entity : model.entities) elements += entity.elements.size();
  out.line("$Elements");
  out.record<Size, Size, Size, Size>(model.entities.size(), elements, 1, elements);
  int tag = 0;
  for (const auto& entity : model.entities) {
    out.record(entity.dim, ++tag, entity.element_type, Size{entity.elements.size()});
    for (const auto& element : entity.elements) {
      out.put(++written);
      for (const int node : element) out.put<Size>(tag_of(node));
      out.record();
    }
  }
  out.end_section("Elements");
}

}  // namespace

Skin box_skin(const Position& lower, const Position& upper) {
  Skin skin;
  for (int i = 0; i < 8; ++i) {
    const auto end = [&](int axis) { return (i >> axis & 1) == 0 ? lower[axis] : upper[axis]; };
    skin.vertices.push_back({end(0), end(1), end(2)});
  }
  constexpr std::array<std::array<int, 4>, 6> sides{
      {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}}};
  for (const auto& [a, b, c, d] : sides) {
    skin.triangles.push_back({a, b, c});
    skin.triangles.push_back({a, c, d});
  }
  return skin;
}

Skin torus_skin(double tube, int around_axis, int around_tube) {
  const auto at = [=](int i, int j) { return i % around_axis * around_tube + j % around_tube; };
  Skin skin;
  for (int i = 0; i < around_axis; ++i) {
    for (int j = 0; j < around_tube; ++j) {
      const double u = 2 * std::numbers::pi * i / around_axis;
      const double v = 2 * std::numbers::pi * j / around_tube;
      const double radius = 1 + tube * std::cos(v);
      skin.vertices.push_back({radius * std::cos(u), radius * std::sin(u), tube * std::sin(v)});
      skin.triangles.push_back({at(i, j), at(i + 1, j), at(i + 1, j + 1)});
      skin.triangles.push_back({at(i, j), at(i + 1, j + 1), at(i, j + 1)});
    }
  }
  return skin;
}

Skin rectangle_skin(double left, double bottom, double right, double top) {
  return {.vertices{{left, bottom}, {right, bottom}, {right, top}, {left, top}},
          .triangles{{0, 1, 2}, {0, 2, 3}}};
}

Skin frame_skin() {
  Skin skin;
  for (const int i : {0, 1, 2, 3, 5, 6, 7, 8}) {
    const auto [row, column] = std::div(i, 3);
    skin = skin + rectangle_skin(column, row, column + 1, row + 1);
  }
  return skin;
}

Skin operator+(Skin first, const Skin& second) {
  const auto shift = static_cast<int>(first.vertices.size());
  first.vertices.insert(first.vertices.end(), second.vertices.begin(), second.vertices.end());
  for (const auto& [a, b, c] : second.triangles) {
    first.triangles.push_back({a + shift, b + shift, c + shift});
  }
  return first;
}

std::string stl_text(const Skin& skin, const std::string& name) {
  Output out;
  out.line("solid " + name);
  for (const auto& triangle : skin.triangles) {
    out.line("facet normal 0 0 0\nouter loop");
    for (const int corner : triangle) {
      const auto [x, y, z] = skin.vertices[corner];
      out.bytes += "vertex";
      out.record(x, y, z);
    }
    out.line("endloop\nendfacet");
  }
  out.line("endsolid " + name);
  return out.bytes;
}

std::string stl_binary(const Skin& skin) {
  Output out{.binary = true, .bytes = "solid" + std::string(75, ' ')};
  out.put(static_cast<std::uint32_t>(skin.triangles.size()));
  for (const auto& triangle : skin.triangles) {
    out.record(0.0F, 0.0F, 0.0F);
    for (const int corner : triangle) {
      for (const double coordinate : skin.vertices[corner]) out.put(static_cast<float>(coordinate));
    }
    out.put<std::uint16_t>(0);
  }
  return out.bytes;
}

std::string obj_text(const Skin& skin) {
  Output out;
  for (const auto& [x, y, z] : skin.vertices) {
    out.bytes += "v";
    out.record(x, y, z);
  }
  for (const auto& [a, b, c] : skin.triangles) {
    out.bytes += "f";
    out.record(a + 1, b + 1, c + 1);
  }
  return out.bytes;
}

std::string gmsh_bytes(const GmshModel& model, GmshFormat format) {
  Output out{.binary = format.binary, .order = format.order};
  out.bytes = format.version_2 ? "$MeshFormat\n2.2" : "$MeshFormat\n4.1";
  out.line(format.binary ? " 1 8" : " 0 8");
  if (format.binary) out.put(1);
  out.end_section("MeshFormat");
  out.line("$PhysicalNames\n" + std::to_string(model.names.size()));
  for (const auto& [dim, group, name] : model.names) {
    out.line(std::to_string(dim) + ' ' + std::to_string(group) + " \"" + name + '"');
  }
  out.line("$EndPhysicalNames");
  (format.version_2 ? write_version_2 : write_version_4)(model, out);
  return out.bytes;
}

GmshModel channel_model() {
  return {.nodes{{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {0, 1, 0}, {1, 1, 0}, {2, 1, 0}},
          .entities{{0, 15, {}, {{0}}},
                    {1, 1, {1}, {{0, 3}}},
                    {1, 1, {7}, {{2, 5}}},
                    {1, 1, {2}, {{0, 1}, {2, 1}}},
                    {1, 1, {2, 3}, {{3, 4}, {4, 5}}},
                    {1, 1, {4}, {{1, 4}}},
                    {2, 3, {1, 2}, {{0, 1, 4, 3}}},
                    {2, 2, {1}, {{1, 2, 5}, {1, 4, 5}}}},
          .names{{1, 1, "inlet"},
                 {1, 2, "no slip"},
                 {1, 3, "lid"},
                 {1, 4, "seam"},
                 {2, 1, "fluid"},
                 {2, 2, "heated"}}};
}

GmshModel cube_model() {
  return {
      .nodes = box_skin({0, 0, 0}, {1, 1, 1}).vertices,
      .entities{
          {2, 2, {5}, {{0, 1, 3}, {0, 2, 3}}},
          {3,
           4,
           {},
           {{0, 1, 3, 7}, {0, 1, 5, 7}, {0, 2, 3, 7}, {0, 2, 6, 7}, {0, 4, 5, 7}, {0, 4, 6, 7}}}},
      .names{{2, 5, "floor"}}};
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  if (text.find(from) == std::string::npos) throw std::logic_error("the text has no " + from);
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace pinn::test
