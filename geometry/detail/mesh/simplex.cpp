#include <pinn/geometry/detail/mesh/simplex.hpp>

namespace pinn::detail::mesh {
namespace {

/// ad − bc to two ulps however much cancels, and so with the right sign (Kahan's algorithm).
double determinant(double a, double b, double c, double d) {
  const double product = b * c;
  return std::fma(a, d, -product) + std::fma(-b, c, product);
}

/// Returns p × q accurately enough to keep the direction of a sliver's normal, which the plain
/// formula loses to cancellation.
Vec3 accurate_cross(const Vec3& p, const Vec3& q) {
  return {determinant(p[1], p[2], q[1], q[2]), determinant(p[2], p[0], q[2], q[0]),
          determinant(p[0], p[1], q[0], q[1])};
}

Vec3 closest_on_segment(const Vec3& from, const Vec3& to, const Vec3& x) {
  const Vec3 along = to - from;
  const double reach = dot(x - from, along);
  if (reach <= 0) return from;
  if (reach >= dot(along, along)) return to;
  return from + (reach / dot(along, along)) * along;
}

/// Seen along the first axis, how an edge turns about the point (y, z) = (ε, ε²).
struct Turn {
  Turn(const Vec3& p, const Vec3& q) : area(determinant(p[1], p[2], q[1], q[2])) {
    double leading = area;  // the leading term of area + ε (p_z − q_z) + ε² (q_y − p_y)
    if (leading == 0) leading = p[2] - q[2];
    if (leading == 0) leading = q[1] - p[1];
    if (leading != 0) sign = leading > 0 ? 1 : -1;
  }

  double area;
  int sign = 0;
};

bool segment_crosses_axis(const Vec3& p, const Vec3& q) {
  if ((p[1] > 0) == (q[1] > 0)) return false;
  return (determinant(p[0], p[1], q[0], q[1]) > 0) == (q[1] > 0);
}

bool triangle_crosses_axis(const Vec3& p, const Vec3& q, const Vec3& r) {
  const Turn u(q, r), v(r, p);
  if (u.sign == 0 || u.sign != v.sign) return false;
  const Turn w(p, q);
  // The areas are the crossing's barycentric weights.
  return w.sign == u.sign && u.sign * (u.area * p[0] + v.area * q[0] + w.area * r[0]) > 0;
}

}  // namespace

Vec3 Simplex::area_vector() const {
  return is_segment() ? cross(b - a, {0, 0, 1}) : 0.5 * accurate_cross(b - a, c - a);
}

Vec3 Simplex::point_at(double u, double v) const {
  if (is_segment()) return a + u * (b - a);
  return a + std::sqrt(u) * ((b - a) + v * (c - b));
}

Vec3 Simplex::closest_point(const Vec3& x) const {
  if (is_segment()) return closest_on_segment(a, b, x);
  const Vec3 normal = area_vector();
  Vec3 closest{};
  double least = infinity;
  // If x is beyond any edges, the closest point is on one of them.
  const auto try_edge = [&](const Vec3& from, const Vec3& to) {
    if (dot(cross(to - from, x - from), normal) > 0) return;
    const Vec3 candidate = closest_on_segment(from, to, x);
    const double squared = dot(x - candidate, x - candidate);
    if (squared < least) closest = candidate;
    least = std::min(least, squared);
  };
  try_edge(a, b);
  try_edge(b, c);
  try_edge(c, a);
  return least < infinity ? closest : x - (dot(x - a, normal) / dot(normal, normal)) * normal;
}

bool Simplex::crosses_ray(const Vec3& x) const {
  return is_segment() ? segment_crosses_axis(a - x, b - x)
                      : triangle_crosses_axis(a - x, b - x, c - x);
}

bool Simplex::is_touched_by(const Simplex& other, double tolerance) const {
  const Vec3 normal = normalized(area_vector());
  const auto holds = [&](const Vec3& x) { return norm(x - closest_point(x)) <= tolerance; };
  const auto reaches = [&](const Vec3& from, const Vec3& to) {
    const double start = dot(from - a, normal);
    const double end = dot(to - a, normal);
    if (std::abs(start) <= tolerance) return holds(from);
    return (start > 0) != (end > 0) && holds(from + (start / (start - end)) * (to - from));
  };
  return reaches(other.a, other.b) || reaches(other.b, other.c) || reaches(other.c, other.a);
}

}  // namespace pinn::detail::mesh
