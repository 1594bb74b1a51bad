#include <stdexcept>
#include <utility>

#include <pinn/geometry/detail/mesh/shells.hpp>
#include <pinn/geometry/detail/mesh/solid.hpp>
#include <pinn/geometry/detail/mesh/weld.hpp>

namespace pinn::detail::mesh {
namespace {

struct Shell {
  /// One of the shell's vertices.
  Vec3 anchor;
  Place place;
  /// The enclosed volume, which is negative if the shell faces inward.
  double volume = 0;
  double area = 0;
};

Tree tree_of(const Surface& surface) {
  std::vector<Simplex> simplices;
  simplices.reserve(surface.facets.size());
  for (const Facet& facet : surface.facets) simplices.push_back(surface.simplex(facet));
  return Tree(simplices);
}

/// Measures each shell. By the divergence theorem, its volume is ∮ (x − anchor)·n dS / dim.
std::vector<Shell> measure_shells(const Surface& surface, const std::vector<int>& shell_of) {
  std::vector<Shell> shells;
  for (std::size_t i = 0; i < shell_of.size(); ++i) {
    const Simplex simplex = surface.simplex(surface.facets[i]);
    if (shell_of[i] == std::ssize(shells)) {
      shells.push_back({.anchor = simplex.a, .place = surface.facets[i].place});
    }
    Shell& shell = shells[shell_of[i]];
    shell.volume += dot(simplex.a - shell.anchor, simplex.area_vector()) / surface.dim;
    shell.area += norm(simplex.area_vector());
  }
  return shells;
}

/// Refuses bodies that overlap or touch, where faces inside the solid would pass for its boundary.
void check_apart(const Solid& solid, const std::vector<int>& shell_of, double tolerance) {
  const auto place_of = [&](const auto& entry) { return solid.surface.facets[entry.facet].place; };
  for (const Tree::Entry& entry : solid.tree.entries()) {
    solid.tree.visit(entry.simplex.box().grown(tolerance), [&](const Tree::Entry& other) {
      if (shell_of[other.facet] == shell_of[entry.facet]) return;
      if (!entry.simplex.is_touched_by(other.simplex, tolerance)) return;
      refuse(place_of(entry), "this body touches or overlaps the one at " +
                                  to_string(place_of(other)) + "; unite them before meshing");
    });
  }
}

void check_size(const Box& box) {
  if (box.size() < 1e-30) throw std::invalid_argument("the mesh is less than 1e-30 across");
}

}  // namespace

Solid solid_within(Surface surface) {
  close_seams(surface);
  const std::vector<int> shell_of = wind_shells(surface);
  const std::vector<Shell> shells = measure_shells(surface, shell_of);
  Tree tree = tree_of(surface);
  Solid solid{.surface = std::move(surface), .tree = std::move(tree)};
  check_size(solid.tree.box());
  const double tolerance = rounding_distance(solid.tree.box());
  if (shells.size() > 1) check_apart(solid, shell_of, tolerance);

  std::vector<bool> inside_out;
  for (const Shell& shell : shells) {
    if (std::abs(shell.volume) <= tolerance * shell.area) {
      refuse(shell.place, "the body is flat: it encloses nothing");
    }
    const auto is_of_another = [&](int facet) { return &shells[shell_of[facet]] != &shell; };
    const bool is_cavity = solid.tree.encloses(shell.anchor, is_of_another);
    inside_out.push_back(is_cavity == (shell.volume > 0));
    if (inside_out.back() && solid.surface.bounds_cells) {
      refuse(shell.place, "these cells overlap others; fragment the bodies before meshing");
    }
    solid.volume += is_cavity ? -std::abs(shell.volume) : std::abs(shell.volume);
  }
  for (std::size_t i = 0; i < shell_of.size(); ++i) {
    if (inside_out[shell_of[i]]) flip(solid.surface.facets[i], solid.surface.dim);
  }
  solid.tree = tree_of(solid.surface);
  return solid;
}

}  // namespace pinn::detail::mesh
