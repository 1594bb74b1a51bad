#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include <fmt/format.h>

#include <pinn/geometry/detail/arguments.hpp>
#include <pinn/geometry/detail/shape.hpp>
#include <pinn/geometry/detail/term.hpp>
#include <pinn/geometry/hypercube.hpp>

namespace pinn {
namespace detail {
namespace {

/// How far `x` is beyond the nearer end of each axis, as an expression; negative inside.
auto excess(const Bounds& box, const Point& x) { return (box.lower - x).cwiseMax(x - box.upper); }

/// Face 2a of a box is the lower end of axis a, and face 2a + 1 the upper end.
class Box final : public Shape {
 public:
  explicit Box(const Bounds& box)
      : Shape(box, 2 * static_cast<int>(box.lower.size())), sides_(box.upper - box.lower) {}

  bool contains(const Point& x) const override { return excess(bounds(), x).maxCoeff() <= 0; }

  bool inside(const Point& x, Tolerance tolerance) const override {
    for (int a = 0; a < dim(); ++a) {
      if (excess(bounds(), x)[a] > reach_along(bounds(), a, tolerance)) return false;
    }
    return true;
  }

  std::vector<Contact> contacts(const Point& x, Tolerance tolerance) const override {
    std::vector<Contact> contacts;
    if (!inside(x, tolerance)) return contacts;
    for (int face = 0; face < faces(); ++face) {
      const int a = face / 2;
      const double height = outward(face) * (x[a] - place(face));
      if (height < -reach_along(bounds(), a, tolerance)) continue;
      contacts.push_back({.face = face, .normal = Vector::Zero(dim()), .height = height});
      contacts.back().normal[a] = outward(face);
    }
    return contacts;
  }

  double signed_distance(const Point& x) const override {
    const double most = excess(bounds(), x).maxCoeff();
    return most <= 0 ? most : excess(bounds(), x).cwiseMax(0.0).norm();
  }

  Atlas interior() const override { return box_atlas(bounds()); }

  /// The measure of a face is the volume over the side that it lacks.
  Atlas boundary() const override {
    const double sum = sides_.cwiseInverse().sum();
    Atlas atlas{.measure = 2 * sum * sides_.prod()};
    for (int face = 0; face < faces(); ++face) {
      const int a = face / 2;
      Vector sides(dim() - 1);
      sides.head(a) = sides_.head(a);
      sides.tail(dim() - 1 - a) = sides_.tail(dim() - 1 - a);
      atlas.charts.push_back({.sides = sides,
                              .map = [this, face](const Point& u) { return on_face(face, u); },
                              .share = 0.5 / (sides_[a] * sum),
                              .face = face,
                              .straight = dim() - 1});
    }
    return atlas;
  }

  Carrier carrier(int face) const override {
    return {.level = [this, face](std::span<const FormulaTerm> x) {
      return face % 2 == 0 ? x[face / 2] - place(face) : place(face) - x[face / 2];
    }};
  }

  bool grids_each_face() const override { return true; }

 private:
  static double outward(int face) { return face % 2 == 0 ? -1 : 1; }
  double place(int face) const {
    return (face % 2 == 0 ? bounds().lower : bounds().upper)[face / 2];
  }

  Vector on_face(int face, const Point& u) const {
    Vector x(dim());
    for (int a = 0, next = 0; a < dim(); ++a) {
      x[a] =
          a == face / 2 ? place(face) : std::lerp(bounds().lower[a], bounds().upper[a], u[next++]);
    }
    return x;
  }

  Vector sides_;
};

std::vector<FaceName> names_of_box(std::size_t dim) {
  constexpr std::array names{"left", "right", "bottom", "top", "back", "front"};
  std::vector<FaceName> faces(std::min(2 * dim, names.size()));
  for (int face = 0; face < std::ssize(faces); ++face) faces[face] = {names[face], face};
  return faces;
}

void check_corners(std::string_view box, int needed, int given) {
  if (given == needed) return;
  throw std::invalid_argument(
      fmt::format("a {}'s corners have {} coordinates, not {}; use Hypercube", box, needed, given));
}

}  // namespace
}  // namespace detail

Hypercube::Hypercube(const std::vector<double>& lower, const std::vector<double>& upper)
    : Geometry(std::make_shared<detail::Box>(detail::checked_bounds(lower, upper, "a box")),
               detail::names_of_box(lower.size())) {}

Interval::Interval(double left, double right) : Hypercube({left}, {right}) {}

Rectangle::Rectangle(const std::vector<double>& lower, const std::vector<double>& upper)
    : Hypercube(lower, upper) {
  detail::check_corners("Rectangle", 2, dim());
}

Cuboid::Cuboid(const std::vector<double>& lower, const std::vector<double>& upper)
    : Hypercube(lower, upper) {
  detail::check_corners("Cuboid", 3, dim());
}

}  // namespace pinn
