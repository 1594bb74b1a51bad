#include <cmath>
#include <numbers>
#include <stdexcept>

#include <fmt/format.h>

#include <pinn/geometry/detail/arguments.hpp>
#include <pinn/geometry/detail/shape.hpp>
#include <pinn/geometry/detail/term.hpp>
#include <pinn/geometry/hypersphere.hpp>

namespace pinn {
namespace detail {
namespace {

using std::numbers::pi;

/// Maps the cube of n axes onto the sphere of n + 1 coordinates and this radius, two coordinates at
/// a time: their angle is uniform, and the length ρ of the other n − 1 has the distribution ρⁿ⁻¹.
Vector on_sphere(const Point& u, double radius) {
  Vector x(u.size() + 1);
  const auto set_pair = [&](Eigen::Index first, double length, double turns) {
    x[first] = length * std::cos(2 * pi * turns);
    x[first + 1] = length * std::sin(2 * pi * turns);
  };
  Eigen::Index done = 0;
  for (; u.size() - done > 2; done += 2) {
    const double rest = std::pow(u[done], 2.0 / static_cast<double>(u.size() - done - 1));
    set_pair(done, radius * std::sqrt(1 - rest), u[done + 1]);
    radius *= std::sqrt(rest);
  }
  if (u.size() - done == 1) {
    set_pair(done, radius, u[done]);
  } else {  // On an ordinary sphere the height is uniform.
    x[done + 2] = radius * (2 * u[done] - 1);
    set_pair(done, 2 * radius * std::sqrt(u[done] * (1 - u[done])), u[done + 1]);
  }
  return x;
}

class Ball final : public Shape {
 public:
  Ball(const Vector& center, double radius)
      : Shape({.lower = center.array() - radius, .upper = center.array() + radius}, 1),
        center_(center),
        radius_(radius) {
    check_width(radius, "ball");
  }

  bool contains(const Point& x) const override { return signed_distance(x) <= 0; }

  std::vector<Contact> contacts(const Point& x, Tolerance tolerance) const override {
    const double height = signed_distance(x);
    if (std::abs(height) > reach(tolerance)) return {};
    return {{.normal = (x - center_).normalized(), .height = height}};
  }

  double signed_distance(const Point& x) const override { return (x - center_).norm() - radius_; }

  Atlas interior() const override {
    const auto map = [this](const Point& u) {
      return around_center(u.tail(dim() - 1), radius_ * std::pow(u[0], 1.0 / dim()));
    };
    return {.charts = {{.sides = sides(dim()), .map = map}}, .measure = volume()};
  }

  Atlas boundary() const override {
    const auto map = [this](const Point& u) { return around_center(u, radius_); };
    return {.charts = {{.sides = sides(dim() - 1), .map = map, .curved = dim() == 3}},
            .measure = volume() * dim() / radius_};
  }

  /// Uses the recurrence Vₙ = Vₙ₋₂ · 2πr²/n.
  double volume() const override {
    double volume = dim() % 2 == 0 ? 1 : 2 * radius_;
    for (int n = dim(); n > 1; n -= 2) volume *= 2 * pi * radius_ * radius_ / n;
    return volume;
  }

  double support(const Point& direction) const override {
    return center_.dot(direction) + radius_ * direction.norm();
  }

  Carrier carrier(int /*face*/) const override {
    const auto level = [this](std::span<const FormulaTerm> x) {
      FormulaTerm rest = 1;
      for (int a = 0; a < dim(); ++a) rest = rest - square((x[a] - center_[a]) / radius_);
      return rest * (radius_ / 2);
    };
    return {.level = level, .center = center_};
  }

 private:
  Vector around_center(const Point& u, double radius) const {
    Vector x = on_sphere(u, radius);
    x += center_;
    return x;
  }

  Vector sides(int axes) const {
    Vector sides = Vector::Constant(axes, pi * radius_);
    sides[axes - 1] *= 2;
    return sides;
  }

  Vector center_;
  double radius_;
};

std::shared_ptr<const Shape> ball(const std::vector<double>& center, double radius) {
  const int dim = static_cast<int>(center.size());
  if (dim < 2) {
    throw std::invalid_argument("a ball's center needs 2 coordinates or more; use Interval");
  }
  return std::make_shared<Ball>(checked_point(center, dim, "the center"),
                                checked_positive(radius, "the radius"));
}

void check_center(std::string_view ball, int needed, int given) {
  if (given == needed) return;
  throw std::invalid_argument(fmt::format(
      "a {}'s center has {} coordinates, not {}; use Hypersphere", ball, needed, given));
}

}  // namespace
}  // namespace detail

Hypersphere::Hypersphere(const std::vector<double>& center, double radius)
    : Geometry(detail::ball(center, radius)) {}

Disk::Disk(const std::vector<double>& center, double radius) : Hypersphere(center, radius) {
  detail::check_center("Disk", 2, dim());
}

Sphere::Sphere(const std::vector<double>& center, double radius) : Hypersphere(center, radius) {
  detail::check_center("Sphere", 3, dim());
}

}  // namespace pinn
