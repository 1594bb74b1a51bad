#include <numbers>
#include <utility>

#include <pinn/geometry/detail/mesh/faces.hpp>
#include <pinn/geometry/detail/mesh/weld.hpp>

namespace pinn::detail::mesh {
namespace {

/// Whether rounding the triangle's corners could turn its normal anywhere.
bool is_sliver(const Simplex& triangle) {
  const Box box = triangle.box();
  return norm(triangle.area_vector()) <= 1e-15 * box.size() * box.magnitude();
}

/// Makes one face for each label. Its facets are in the order of the tree, so that evenly spread u
/// give evenly spread points.
Faces patches_of(const Solid& solid) {
  Faces faces{.of_facet = std::vector(solid.surface.facets.size(), -1)};
  std::map<int, int> face_of_label;
  for (const auto& [simplex, facet] : solid.tree.entries()) {
    if (is_sliver(simplex)) continue;
    const int label = solid.surface.facets[facet].label;
    const auto [found, is_new] = face_of_label.try_emplace(label, std::ssize(faces.list));
    if (is_new) faces.list.emplace_back(label);
    faces.list[found->second].append(simplex);
    faces.of_facet[facet] = found->second;
  }
  return faces;
}

/// Walks around the loops of a plane mesh, and starts a face at each corner or change of label.
class LineFinder {
 public:
  explicit LineFinder(const Solid& solid)
      : surface_(solid.surface),
        tolerance_(rounding_distance(solid.tree.box())),
        leaving_(surface_.vertices.size()),
        faces_{.of_facet = std::vector(surface_.facets.size(), -1)} {
    for (int i = 0; i < std::ssize(surface_.facets); ++i) {
      leaving_[surface_.facets[i].corners[0]] = i;
    }
  }

  Faces find() && {
    const auto count = static_cast<int>(surface_.facets.size());
    for (int i = 0; i < count; ++i) {
      if (!continues(i, after(i))) walk_from(after(i));
    }
    for (int i = 0; i < count; ++i) walk_from(i);  // loops too small to show a corner
    return std::move(faces_);
  }

 private:
  [[nodiscard]] int after(int i) const { return leaving_[surface_.facets[i].corners[1]]; }

  /// Whether segment `next` has the label of `first`, and goes on along its line.
  [[nodiscard]] bool continues(int first, int next) const {
    const Simplex line = surface_.simplex(surface_.facets[first]);
    const Simplex segment = surface_.simplex(surface_.facets[next]);
    return surface_.facets[first].label == surface_.facets[next].label &&
           dot(line.b - line.a, segment.b - segment.a) > 0 &&
           std::abs(dot(segment.b - line.a, normalized(line.area_vector()))) <= tolerance_;
  }

  void walk_from(int start) {
    for (int i = start, first = start; faces_.of_facet[i] < 0; i = after(i)) {
      if (i == start || !continues(first, i)) {
        first = i;
        faces_.list.emplace_back(surface_.facets[i].label);
      }
      faces_.list.back().append(surface_.simplex(surface_.facets[i]));
      faces_.of_facet[i] = static_cast<int>(faces_.list.size()) - 1;
    }
  }

  const Surface& surface_;
  double tolerance_;
  /// The segment that starts at each vertex.
  std::vector<int> leaving_;
  Faces faces_;
};

}  // namespace

void Face::append(const Simplex& simplex) {
  const double end = measure() + norm(simplex.area_vector());
  if (end == measure()) return;
  simplices_.push_back(simplex);
  starts_.push_back(end);
}

Vec3 Face::point_at(double u, double v) const {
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

Faces faces_of(const Solid& solid) {
  return solid.surface.dim == 2 ? LineFinder(solid).find() : patches_of(solid);
}

}  // namespace pinn::detail::mesh
