#include <utility>

#include <pinn/geometry/detail/mesh/mesh_shape.hpp>

namespace pinn::detail::mesh {
namespace {

Vec3 in_space(const Point& x) { return {x[0], x[1], x.size() == 3 ? x[2] : 0}; }

Vector leading(const Vec3& x, int dim) { return Eigen::Map<const Vector>(x.data(), dim); }

Bounds bounds_of(const Solid& solid) {
  const Box& box = solid.tree.box();
  const int dim = solid.surface.dim;
  return {.lower = leading(box.lower, dim), .upper = leading(box.upper, dim)};
}

std::map<int, int> number_faces(const Surface& surface) {
  std::map<int, int> face_of_label;
  for (const Facet& facet : surface.facets) {
    face_of_label.try_emplace(facet.label, static_cast<int>(face_of_label.size()));
  }
  return face_of_label;
}

/// Whether rounding its corners could turn its normal anywhere.
bool is_sliver(const Simplex& simplex) {
  const Box box = simplex.box();
  return !simplex.is_segment() &&
         norm(simplex.area_vector()) <= 1e-15 * box.size() * box.magnitude();
}

/// Facets in one plane make one contact, so that a corner's normal does not depend on how many
/// triangles each of its sides is cut into.
void add_contact(std::vector<Contact>& contacts, Contact contact) {
  const auto same_side = std::ranges::find_if(contacts, [&](const Contact& other) {
    return other.face == contact.face && other.normal.dot(contact.normal) > 1 - 1e-8;
  });
  if (same_side == contacts.end()) contacts.push_back(std::move(contact));
}

}  // namespace

MeshShape::MeshShape(Solid solid) : MeshShape(std::move(solid), number_faces(solid.surface)) {}

MeshShape::MeshShape(Solid&& solid, std::map<int, int> face_of_label)
    : Shape(bounds_of(solid), static_cast<int>(face_of_label.size())),
      solid_(std::move(solid)),
      face_of_label_(std::move(face_of_label)),
      strips_(strips_of(solid_)) {}

std::vector<FaceName> MeshShape::face_names() const {
  std::vector<FaceName> names;
  for (const auto& [label, face] : face_of_label_) {
    for (const std::string& name : solid_.surface.labels.names_of(label)) {
      names.push_back({.name = name, .face = face});
    }
  }
  return names;
}

bool MeshShape::contains(const Point& x) const {
  return solid_.tree.encloses(in_space(x), [](int) { return true; });
}

std::vector<Contact> MeshShape::contacts(const Point& x, Tolerance tolerance) const {
  const Vec3 point = in_space(x);
  const double distance = reach(tolerance);
  std::vector<Contact> contacts;
  solid_.tree.visit(Box{point, point}.grown(distance), [&](const Tree::Entry& entry) {
    const Simplex& simplex = entry.simplex;
    if (norm(point - simplex.closest_point(point)) > distance || is_sliver(simplex)) return;
    const Vec3 normal = normalized(simplex.area_vector());
    add_contact(contacts, {.face = face_of_label_.at(solid_.surface.facets[entry.facet].label),
                           .normal = leading(normal, dim()),
                           .height = dot(point - simplex.a, normal)});
  });
  return contacts;
}

double MeshShape::signed_distance(const Point& x) const {
  const double distance = solid_.tree.distance(in_space(x));
  return contains(x) ? -distance : distance;
}

Atlas MeshShape::interior() const {
  return box_atlas(bounds(), [this](const Point& x) { return contains(x); });
}

Chart MeshShape::chart_of(const Strip& strip) const {
  Vector sides = Vector::Constant(1, strip.measure());
  if (dim() == 3) {
    const double width = std::sqrt(strip.measure() / static_cast<double>(strip.simplices().size()));
    sides = Vector{{strip.measure() / width, width}};
  }
  const auto map = [&strip, dim = dim()](const Point& u) {
    return leading(strip.point_at(u[0], u[dim - 2]), dim);
  };
  return {.sides = std::move(sides),
          .map = map,
          .share = strip.measure(),
          .face = face_of_label_.at(strip.label())};
}

Atlas MeshShape::boundary() const {
  std::vector<Chart> charts;
  charts.reserve(strips_.size());
  for (const Strip& strip : strips_) charts.push_back(chart_of(strip));
  return atlas_of(std::move(charts));
}

double MeshShape::support(const Point& direction) const {
  const Vec3 along = in_space(direction);
  double greatest = -infinity;
  for (const Tree::Entry& entry : solid_.tree.entries()) {
    const auto& [a, b, c] = entry.simplex;
    greatest = std::max({greatest, dot(a, along), dot(b, along), dot(c, along)});
  }
  return greatest;
}

}  // namespace pinn::detail::mesh
