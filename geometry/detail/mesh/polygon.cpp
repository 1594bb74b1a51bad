// Ear clipping: cut off a convex corner whose triangle holds no other corner, and repeat.
#include <fmt/format.h>

#include <pinn/geometry/detail/mesh/polygon.hpp>

namespace pinn::detail::mesh {
namespace {

/// A face's corners are limited, since the work grows with the square of their number.
constexpr std::size_t most_corners = 10'000;

class Outline {
 public:
  Outline(const std::vector<Vec3>& vertices, std::vector<int> corners)
      : vertices_(vertices), corners_(std::move(corners)), normal_(normalized(doubled_area())) {
    Box box;
    for (const int corner : corners_) box.include(vertices[corner]);
    negligible_area_ = 1e-14 * box.size() * box.magnitude();
  }

  [[nodiscard]] std::size_t size() const { return corners_.size(); }

  /// Returns the triangle of corner `i` and its two neighbours, with `i` in the middle.
  [[nodiscard]] std::array<int, 3> triangle(std::size_t i) const {
    return {corners_[(i + size() - 1) % size()], corners_[i], corners_[(i + 1) % size()]};
  }

  /// The first ear from corner `start` on, or size() if there is none.
  [[nodiscard]] std::size_t next_ear(std::size_t start) const {
    for (std::size_t step = 0; step < size(); ++step) {
      if (const std::size_t i = (start + step) % size(); is_ear(i)) return i;
    }
    return size();
  }

  /// The first corner whose removal changes no area, or size() if there is none.
  [[nodiscard]] std::size_t next_straight_corner() const {
    std::size_t i = 0;
    while (i < size() && norm(turn(points(i))) > negligible_area_) ++i;
    return i;
  }

  void remove(std::size_t i) { corners_.erase(corners_.begin() + i); }

 private:
  using Points = std::array<Vec3, 3>;

  static Vec3 turn(const Points& p) { return cross(p[1] - p[0], p[2] - p[0]); }

  [[nodiscard]] Points points(std::size_t i) const {
    const auto [a, b, c] = triangle(i);
    return {vertices_[a], vertices_[b], vertices_[c]};
  }

  [[nodiscard]] Vec3 doubled_area() const {
    Vec3 sum{};
    for (std::size_t i = 2; i < size(); ++i) {
      sum =
          sum + turn({vertices_[corners_[0]], vertices_[corners_[i - 1]], vertices_[corners_[i]]});
    }
    return sum;
  }

  [[nodiscard]] bool is_ear(std::size_t i) const {
    const Points ear = points(i);
    if (dot(turn(ear), normal_) <= negligible_area_) return false;
    return std::ranges::none_of(corners_,
                                [&](int corner) { return blocks(vertices_[corner], ear); });
  }

  /// A polygon with a slit to a hole visits some points twice; those do not block themselves.
  [[nodiscard]] bool blocks(const Vec3& x, const Points& ear) const {
    for (int side = 0; side < 3; ++side) {
      const double area = dot(turn({ear[side], ear[(side + 1) % 3], x}), normal_);
      if (area < -negligible_area_ || x == ear[side]) return false;
    }
    return true;
  }

  const std::vector<Vec3>& vertices_;
  std::vector<int> corners_;
  Vec3 normal_;
  double negligible_area_ = 0;
};

}  // namespace

void add_polygon(Surface& surface, std::vector<int> corners, int label, Place place) {
  if (corners.size() > most_corners) {
    refuse(place, fmt::format("the face has {} corners, but the limit is {}; export triangles",
                              corners.size(), most_corners));
  }
  Outline outline(surface.vertices, std::move(corners));
  std::size_t ear = 1;
  while (outline.size() > 3) {
    ear = outline.next_ear(ear);
    if (ear == outline.size()) ear = outline.next_straight_corner();
    if (ear == outline.size()) refuse(place, "the outline of the face crosses itself");
    surface.facets.push_back({.corners = outline.triangle(ear), .label = label, .place = place});
    outline.remove(ear);
    ear = (ear + outline.size() - 1) % outline.size();  // the neighbours are the likeliest ears now
  }
  surface.facets.push_back({.corners = outline.triangle(1), .label = label, .place = place});
}

}  // namespace pinn::detail::mesh
