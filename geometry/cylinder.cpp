#include <algorithm>
#include <cmath>
#include <numbers>

#include <Eigen/Geometry>

#include <pinn/geometry/cylinder.hpp>
#include <pinn/geometry/detail/arguments.hpp>
#include <pinn/geometry/detail/shape.hpp>
#include <pinn/geometry/detail/term.hpp>

namespace pinn {
namespace detail {
namespace {

using std::numbers::pi;
using Triple = Eigen::RowVector3d;

enum Face : std::uint8_t { side, bottom, top };

double support_of(const Triple& base, const Triple& end, double radius, const Triple& direction) {
  return std::max(base.dot(direction), end.dot(direction)) +
         radius * direction.cross((end - base).normalized()).norm();
}

class Rod final : public Shape {
 public:
  Rod(const Triple& base, const Triple& end, double radius)
      : Shape(bounds_from(3, [&](const Point& d) { return support_of(base, end, radius, d); }), 3),
        base_(base),
        end_(end),
        radius_(radius),
        length_(checked_positive((end - base).norm(), "the cylinder's height")),
        axis_((end - base) / length_),
        across_(axis_.unitOrthogonal()),
        third_(axis_.cross(across_)) {
    check_width(std::min(radius, length_), "cylinder");
  }

  bool contains(const Point& x) const override { return heights(x).maxCoeff() <= 0; }

  std::vector<Contact> contacts(const Point& x, Tolerance tolerance) const override {
    const double near = std::min(reach(tolerance), std::min(2 * radius_, length_) / 16);
    const Triple height = heights(x);
    std::vector<Contact> contacts;
    if (height.maxCoeff() > near) return contacts;
    for (const int face : {side, bottom, top}) {
      if (height[face] < -near) continue;
      const Triple normal = face == side ? radial(x).normalized() : cap_normal(face);
      contacts.push_back({.face = face, .normal = normal, .height = height[face]});
    }
    return contacts;
  }

  double signed_distance(const Point& x) const override {
    const Triple height = heights(x);
    return height.maxCoeff() <= 0 ? height.maxCoeff() : height.cwiseMax(0.0).norm();
  }

  Atlas interior() const override {
    const auto map = [this](const Point& u) { return at(u[0], std::sqrt(u[1]), u[2]); };
    return {.charts = {{.sides = Triple(length_, radius_, pi * radius_), .map = map}},
            .measure = pi * radius_ * radius_ * length_};
  }

  Atlas boundary() const override {
    const auto cap = [this](int face) -> Chart {
      return {.sides = Vector{{radius_, pi * radius_}},
              .map = [=, this](const Point& u) { return at(face - bottom, std::sqrt(u[0]), u[1]); },
              .share = pi * radius_ * radius_,
              .face = face,
              .curved = true};
    };
    return atlas_of({{.sides = Vector{{length_, 2 * pi * radius_}},
                      .map = [this](const Point& u) { return at(u[0], 1, u[1]); },
                      .share = 2 * pi * radius_ * length_,
                      .face = side,
                      .straight = 1,
                      .curved = true},
                     cap(bottom),
                     cap(top)});
  }

  double support(const Point& direction) const override {
    return support_of(base_, end_, radius_, direction);
  }

  Carrier carrier(int face) const override {
    return {.level = [this, face](std::span<const FormulaTerm> x) {
      if (face != side) return along(x, face == top ? end_ : base_, -cap_normal(face));
      const FormulaTerm a = along(x, base_, across_ / radius_);
      const FormulaTerm b = along(x, base_, third_ / radius_);
      return (1 - square(a) - square(b)) * (radius_ / 2);
    }};
  }

 private:
  Triple cap_normal(int face) const { return (face == top ? 1.0 : -1.0) * axis_; }

  /// Returns the perpendicular vector from the axis to `x`.
  Triple radial(const Triple& x) const { return x - base_ - (x - base_).dot(axis_) * axis_; }

  /// Returns the signed height of `x` above each face: the side, the bottom and the top.
  Triple heights(const Triple& x) const {
    return {radial(x).norm() - radius_, (base_ - x).dot(axis_), (x - end_).dot(axis_)};
  }

  /// Returns the point at these cylindrical coordinates. `height` and `distance` run from 0 to 1.
  Vector at(double height, double distance, double turns) const {
    Triple x = distance * radius_ *
               (std::cos(2 * pi * turns) * across_ + std::sin(2 * pi * turns) * third_);
    for (int a = 0; a < 3; ++a) x[a] += std::lerp(base_[a], end_[a], height);
    return x;
  }

  Triple base_;
  Triple end_;
  double radius_;
  double length_;
  Triple axis_;
  Triple across_;
  Triple third_;
};

}  // namespace
}  // namespace detail

Cylinder::Cylinder(const std::vector<double>& base_center, const std::vector<double>& top_center,
                   double radius)
    : Geometry(std::make_shared<detail::Rod>(
                   detail::checked_point(base_center, 3, "the center of the base"),
                   detail::checked_point(top_center, 3, "the center of the top"),
                   detail::checked_positive(radius, "the radius")),
               {{"side", detail::side}, {"bottom", detail::bottom}, {"top", detail::top}}) {}

}  // namespace pinn
