#include <numbers>
#include <utility>

#include <pinn/geometry/detail/mesh/strips.hpp>

namespace pinn::detail::mesh {
namespace {

/// One for each label, in the order of the tree, so that evenly spread u give evenly spread points.
std::vector<Strip> patches_of(const Solid& solid) {
  std::vector<Strip> strips;
  std::map<int, std::size_t> strip_of_label;
  for (const Tree::Entry& entry : solid.tree.entries()) {
    const int label = solid.surface.facets[entry.facet].label;
    const auto [found, is_new] = strip_of_label.try_emplace(label, strips.size());
    if (is_new) strips.emplace_back(label);
    strips[found->second].append(entry.simplex);
  }
  return strips;
}

std::vector<Strip> lines_of(const Surface& surface) {
  std::vector<const Facet*> leaving(surface.vertices.size());
  for (const Facet& facet : surface.facets) leaving[facet.corners[0]] = &facet;
  std::vector<Strip> strips;
  const auto follow = [&](int vertex) {
    const int label = leaving[vertex]->label;
    Strip& strip = strips.emplace_back(label);
    while (leaving[vertex] != nullptr && leaving[vertex]->label == label) {
      const Facet& facet = *std::exchange(leaving[vertex], nullptr);
      strip.append(surface.simplex(facet));
      vertex = facet.corners[1];
    }
  };
  // Lines start where the label changes. What is left then are loops with one label.
  for (const Facet& facet : surface.facets) {
    const Facet* next = leaving[facet.corners[1]];
    if (next != nullptr && next->label != facet.label) follow(facet.corners[1]);
  }
  for (const Facet& facet : surface.facets) {
    if (leaving[facet.corners[0]] != nullptr) follow(facet.corners[0]);
  }
  return strips;
}

}  // namespace

void Strip::append(const Simplex& simplex) {
  const double end = measure() + norm(simplex.area_vector());
  if (end == measure()) return;
  simplices_.push_back(simplex);
  starts_.push_back(end);
}

Vec3 Strip::point_at(double u, double v) const {
  if (!simplices_.front().is_segment()) {
    // On equal triangles, the simple fractions of a sequence would land exactly on corners.
    u += std::numbers::inv_pi / static_cast<double>(simplices_.size());
    u -= std::floor(u);
  }
  const double target = u * measure();
  const auto end = std::upper_bound(starts_.begin() + 1, starts_.end() - 1, target);
  const double start = *(end - 1);
  return simplices_[end - starts_.begin() - 1].point_at((target - start) / (*end - start), v);
}

std::vector<Strip> strips_of(const Solid& solid) {
  std::vector<Strip> strips = solid.surface.dim == 2 ? lines_of(solid.surface) : patches_of(solid);
  std::erase_if(strips, [](const Strip& strip) { return strip.measure() == 0; });
  return strips;
}

}  // namespace pinn::detail::mesh
