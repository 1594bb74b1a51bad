#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/geometry/detail/arguments.hpp>
#include <pinn/geometry/detail/plane.hpp>
#include <pinn/geometry/detail/shape.hpp>
#include <pinn/geometry/detail/term.hpp>
#include <pinn/geometry/polygon.hpp>

namespace pinn {
namespace detail {
namespace {

constexpr int most_vertices = 10'000;

using Ring = std::vector<Complex>;
using Corners = std::array<Complex, 3>;

struct Edge {
  Complex from;
  Complex to;

  [[nodiscard]] Complex run() const { return to - from; }
  /// Returns a value that is positive if `z` is on the left of the edge.
  [[nodiscard]] double side(Complex z) const { return cross(run(), z - from); }
  [[nodiscard]] double distance(Complex z) const {
    const double t = std::clamp(dot(z - from, run()) / dot(run(), run()), 0.0, 1.0);
    return length(z - from - t * run());
  }
};

Edge edge_of(const Ring& ring, std::size_t i) {
  return {.from = ring[i], .to = ring[i + 1 == ring.size() ? 0 : i + 1]};
}

/// Returns the signed area, which is positive if the ring runs anticlockwise.
double area_of(const Ring& ring) {
  double sum = 0;
  for (std::size_t i = 0; i < ring.size(); ++i) sum += edge_of(ring, i).side(ring[0]);
  return sum / 2;
}

double support_of(const Ring& ring, const Point& direction) {
  double most = -std::numeric_limits<double>::infinity();
  for (const Complex z : ring) most = std::max(most, dot(z, complex_of(direction)));
  return most;
}

/// Whether the edges cross, or `b` ends within `gap` of `a`.
bool runs_into(const Edge& a, const Edge& b, double gap) {
  const double margin = gap * length(a.run());
  const double from = a.side(b.from);
  const double to = a.side(b.to);
  if (std::abs(to) <= margin) return a.distance(b.to) <= gap;
  return from * to < 0 && std::abs(from) > margin && b.side(a.from) * b.side(a.to) < 0;
}

void check_simple(const Ring& ring, double gap) {
  const std::size_t n = ring.size();
  for (std::size_t i = 0; i < n; ++i) {
    if (length(edge_of(ring, i).run()) > gap) continue;
    throw std::invalid_argument(
        fmt::format("the polygon's vertices {} and {} coincide", i, (i + 1) % n));
  }
  for (std::size_t i = 0; i < n; ++i) {
    const Edge edge = edge_of(ring, i);
    for (std::size_t j = 0; j < n; ++j) {
      const bool shares_end = j == i || (j + 1 == n ? 0 : j + 1) == i;
      if (shares_end || !runs_into(edge, edge_of(ring, j), gap)) continue;
      throw std::invalid_argument(fmt::format(
          "the polygon intersects itself or is flat: the edges from vertices {} and {} meet", i,
          j));
    }
  }
}

Corners corners_at(const Ring& ring, std::size_t i) {
  return {ring[(i + ring.size() - 1) % ring.size()], ring[i], ring[(i + 1) % ring.size()]};
}

double area_of(const Corners& t) { return cross(t[1] - t[0], t[2] - t[0]) / 2; }

/// Whether the triangle turns left, and has no other vertex in it or within `gap` of its cut.
bool is_ear(const Corners& t, const Ring& ring, double gap) {
  const Edge cut{.from = t[2], .to = t[0]};
  const double margin = gap * length(cut.run());
  return cut.side(t[1]) > margin && std::ranges::none_of(ring, [&](Complex z) {
           return cut.side(z) >= -margin && Edge{t[0], t[1]}.side(z) >= 0 &&
                  Edge{t[1], t[2]}.side(z) >= 0 && z != t[0] && z != t[1] && z != t[2];
         });
}

/// Triangulates an anticlockwise ring by ear clipping. A remainder with no ear is as thin as `gap`.
std::vector<Corners> triangles_of(Ring ring, double gap) {
  std::vector<Corners> triangles;
  for (std::size_t i = 0, misses = 0; ring.size() >= 3 && misses < ring.size();
       i = (i + 1) % ring.size()) {
    const Corners corners = corners_at(ring, i);
    misses = is_ear(corners, ring, gap) ? 0 : misses + 1;
    if (misses > 0) continue;
    triangles.push_back(corners);
    ring.erase(ring.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return triangles;
}

Chart chart_of(const Corners& t) {
  const double side = std::sqrt(area_of(t));
  const auto map = [t](const Point& u) {
    return vector_of(t[0] + std::sqrt(u[1]) * (t[1] - t[0] + u[0] * (t[2] - t[1])));
  };
  return {.sides = Vector{{side, side}}, .map = map, .share = area_of(t)};
}

/// The shape of a polygon, whose faces are its edges in anticlockwise order.
class Outline final : public Shape {
 public:
  explicit Outline(Ring ring)
      : Shape(bounds_from(2, [&](const Point& d) { return support_of(ring, d); }),
              static_cast<int>(ring.size())),
        ring_(std::move(ring)) {
    check_simple(ring_, reach());
    if (area_of(ring_) < 0) std::ranges::reverse(ring_);
    check_width(area_of(ring_) / (bounds().upper - bounds().lower).norm(), "polygon");
    std::vector<Chart> charts;
    for (const Corners& corners : triangles_of(ring_, reach())) charts.push_back(chart_of(corners));
    triangles_ = joined(atlas_of(std::move(charts))).charts[0];
  }

  /// Counts the edges that a ray to the right crosses.
  bool contains(const Point& x) const override {
    bool odd = false;
    for (int face = 0; face < faces(); ++face) {
      const Edge edge = edge_of(ring_, face);
      const bool rises = edge.to.imag() > x[1];
      if (rises != (edge.from.imag() > x[1]) && rises == (edge.side(complex_of(x)) > 0)) odd = !odd;
    }
    return odd;
  }

  std::vector<Contact> contacts(const Point& x, Tolerance tolerance) const override {
    const double near = reach(tolerance);
    std::vector<Contact> contacts;
    for (int face = 0; face < faces(); ++face) {
      const Edge edge = edge_of(ring_, face);
      if (edge.distance(complex_of(x)) > near) continue;
      const Complex normal = right_of(edge.run());
      contacts.push_back({.face = face,
                          .normal = vector_of(normal),
                          .height = dot(complex_of(x) - edge.from, normal)});
    }
    return contacts;
  }

  double signed_distance(const Point& x) const override {
    double least = std::numeric_limits<double>::infinity();
    for (int face = 0; face < faces(); ++face) {
      least = std::min(least, edge_of(ring_, face).distance(complex_of(x)));
    }
    return contains(x) ? -least : least;
  }

  Atlas interior() const override {
    // Without the shift, round numbers would land on the edges of the triangles.
    const auto map = [this](const Point& u) {
      return triangles_.map(Eigen::RowVector2d(std::fmod(u[0] + 0.2360679774997897, 1.0), u[1]));
    };
    return {.charts = {{.sides = triangles_.sides, .map = map}}, .measure = area_of(ring_)};
  }

  Atlas boundary() const override {
    std::vector<Chart> charts(faces());
    for (int face = 0; face < faces(); ++face) {
      const Edge edge = edge_of(ring_, face);
      charts[face] = {
          .sides = Vector::Constant(1, length(edge.run())),
          .map = [edge](const Point& u) { return vector_of(edge.from + u[0] * edge.run()); },
          .share = length(edge.run()),
          .face = face,
          .straight = 1};
    }
    return atlas_of(std::move(charts));
  }

  double support(const Point& direction) const override { return support_of(ring_, direction); }

  Carrier carrier(int face) const override {
    return {.level = [edge = edge_of(ring_, face)](std::span<const FormulaTerm> x) {
      return along(x, vector_of(edge.from), vector_of(-right_of(edge.run())));
    }};
  }

 private:
  Ring ring_;
  Chart triangles_;
};

Ring checked_ring(const std::vector<std::vector<double>>& vertices) {
  Ring ring;
  for (const auto& vertex : vertices) {
    ring.push_back(complex_of(checked_point(vertex, 2, "a vertex")));
  }
  if (ring.size() > 3 && ring.front() == ring.back()) ring.pop_back();
  if (ring.size() >= 3 && ring.size() <= most_vertices) return ring;
  throw std::invalid_argument(
      fmt::format("a polygon needs from 3 to {} vertices, not {}", most_vertices, ring.size()));
}

}  // namespace
}  // namespace detail

Polygon::Polygon(const std::vector<std::vector<double>>& vertices)
    : Geometry(std::make_shared<detail::Outline>(detail::checked_ring(vertices))) {}

Triangle::Triangle(const std::vector<double>& a, const std::vector<double>& b,
                   const std::vector<double>& c)
    : Polygon(std::vector{a, b, c}) {}

}  // namespace pinn
