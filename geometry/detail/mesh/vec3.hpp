// The little algebra that meshes need. A mesh in the plane has z = 0.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace pinn::detail::mesh {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

struct Vec3 : std::array<double, 3> {
  friend Vec3 operator+(const Vec3& a, const Vec3& b) {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
  }
  friend Vec3 operator-(const Vec3& a, const Vec3& b) {
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  }
  friend Vec3 operator*(double s, const Vec3& a) { return {s * a[0], s * a[1], s * a[2]}; }
};

inline double dot(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline double norm(const Vec3& a) { return std::sqrt(dot(a, a)); }

inline double max_norm(const Vec3& a) {
  return std::max({std::abs(a[0]), std::abs(a[1]), std::abs(a[2])});
}

/// Returns the unit vector along `a`, or zero if `a` is zero.
inline Vec3 normalized(const Vec3& a) {
  const double length = norm(a);
  return length > 0 ? Vec3{a[0] / length, a[1] / length, a[2] / length} : a;
}

/// An axis-aligned bounding box, which starts empty.
struct Box {
  Vec3 lower{infinity, infinity, infinity};
  Vec3 upper{-infinity, -infinity, -infinity};

  void include(const Vec3& x) {
    for (int axis = 0; axis < 3; ++axis) {
      lower[axis] = std::min(lower[axis], x[axis]);
      upper[axis] = std::max(upper[axis], x[axis]);
    }
  }

  /// Grows the box to hold `other`, which must not be empty.
  void include(const Box& other) {
    include(other.lower);
    include(other.upper);
  }

  [[nodiscard]] Box grown(double margin) const {
    const Vec3 step{margin, margin, margin};
    return {.lower = lower - step, .upper = upper + step};
  }

  /// The longest side.
  [[nodiscard]] double size() const { return max_norm(upper - lower); }
  /// The largest coordinate, which sets the rounding error of points in the box.
  [[nodiscard]] double magnitude() const { return std::max(max_norm(lower), max_norm(upper)); }

  [[nodiscard]] bool meets(const Box& other) const {
    for (int axis = 0; axis < 3; ++axis) {
      const bool overlap = lower[axis] <= other.upper[axis] && other.lower[axis] <= upper[axis];
      if (!overlap) return false;
    }
    return true;
  }

  [[nodiscard]] double squared_distance(const Vec3& x) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double gap = x[axis] - std::min(std::max(x[axis], lower[axis]), upper[axis]);
      sum += gap * gap;
    }
    return sum;
  }
};

}  // namespace pinn::detail::mesh
