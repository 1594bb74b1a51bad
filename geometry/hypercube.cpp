#include <cmath>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/geometry/detail/sequences.hpp>
#include <pinn/geometry/detail/shape.hpp>
#include <pinn/geometry/hypercube.hpp>

namespace pinn {
namespace {

using detail::UnitGrid;
using Vector = Eigen::RowVectorXd;

/// Face 2a of a box is the lower end of axis a, and face 2a + 1 the upper end.
class Box final : public detail::Shape {
 public:
  explicit Box(Bounds bounds) : bounds_(std::move(bounds)), sides_(bounds_.upper - bounds_.lower) {}

  [[nodiscard]] const Bounds& bounds() const override { return bounds_; }

  [[nodiscard]] bool inside(const Point& x, double epsilon) const override {
    return !x.hasNaN() && (depth(x) >= -tolerance(epsilon)).all();
  }

  [[nodiscard]] bool on_boundary(const Point& x, double epsilon) const override {
    return inside(x, epsilon) && (depth(x) <= tolerance(epsilon)).any();
  }

  [[nodiscard]] std::int64_t count(Region region, const Draw& draw) const override {
    if (draw.sequence != Sequence::grid || dim() == 1) return draw.total;
    if (region == Region::interior) return UnitGrid(draw, sides_).size();
    std::int64_t total = 0;
    for (int face = 0; face < 2 * dim(); ++face) total += face_grid(draw, face).size();
    return total;
  }

  [[nodiscard]] Points sample(Region region, const Draw& draw, Shard shard) const override {
    Points points =
        region == Region::interior ? unit_interior(draw, shard) : unit_boundary(draw, shard);
    for (auto point : points.rowwise()) {
      // std::lerp is exact at both ends, so a predicate may test a face with ==.
      for (int a = 0; a < dim(); ++a) {
        point[a] = std::lerp(bounds_.lower[a], bounds_.upper[a], point[a]);
      }
    }
    return points;
  }

 private:
  [[nodiscard]] int dim() const { return static_cast<int>(sides_.size()); }

  /// Distance to the nearer end of each axis; negative outside.
  [[nodiscard]] Eigen::ArrayXd depth(const Point& x) const {
    return (x - bounds_.lower).cwiseMin(bounds_.upper - x);
  }

  /// A few roundings of a coordinate, but never much of the box.
  [[nodiscard]] Eigen::ArrayXd tolerance(double epsilon) const {
    const Vector magnitude = bounds_.lower.cwiseAbs().cwiseMax(bounds_.upper.cwiseAbs());
    return (4 * epsilon * magnitude).cwiseMin(sides_ / 16);
  }

  /// The face's part of the whole boundary. Its measure is the volume over the side it lacks.
  [[nodiscard]] double share(int face) const {
    return 0.5 / (sides_[face / 2] * sides_.cwiseInverse().sum());
  }

  [[nodiscard]] UnitGrid face_grid(Draw draw, int face) const {
    const int axis = face / 2;
    Vector sides(dim() - 1);
    sides << sides_.head(axis), sides_.tail(dim() - 1 - axis);
    draw.total =
        std::llround(std::ceil(static_cast<double>(draw.total) * share(face) * (1 - 1e-14)));
    return {draw, sides};
  }

  [[nodiscard]] Vector on_face(int face, const Vector& position) const {
    const int axis = face / 2;
    Vector point(dim());
    point << position.head(axis), face % 2, position.tail(dim() - 1 - axis);
    return point;
  }

  [[nodiscard]] Points unit_interior(const Draw& draw, Shard shard) const {
    if (draw.sequence != Sequence::grid) return detail::unit_points(draw, dim(), shard);
    const UnitGrid grid(draw, sides_);
    Points points(shard.size(), dim());
    for (Eigen::Index i = 0; i < points.rows(); ++i) points.row(i) = grid.point(shard.begin + i);
    return points;
  }

  [[nodiscard]] Points unit_boundary(const Draw& draw, Shard shard) const {
    if (dim() == 1) return ends(shard);
    return draw.sequence == Sequence::grid ? grids_on_faces(draw, shard)
                                           : scattered_on_faces(draw, shard);
  }

  [[nodiscard]] static Points ends(Shard shard) {
    Points points(shard.size(), 1);
    for (Eigen::Index i = 0; i < points.rows(); ++i) {
      points(i) = static_cast<double>((shard.begin + i) % 2);
    }
    return points;
  }

  [[nodiscard]] Points grids_on_faces(const Draw& draw, Shard shard) const {
    Points points(shard.size(), dim());
    std::int64_t first = 0;
    for (int face = 0; face < 2 * dim(); ++face) {
      const UnitGrid grid = face_grid(draw, face);
      const std::int64_t end = std::min(first + grid.size(), shard.end);
      for (std::int64_t i = std::max(first, shard.begin); i < end; ++i) {
        points.row(i - shard.begin) = on_face(face, grid.point(i - first));
      }
      first += grid.size();
    }
    return points;
  }

  /// Lays the faces end to end along the first axis of a cube with one dimension fewer.
  [[nodiscard]] Points scattered_on_faces(const Draw& draw, Shard shard) const {
    const Points unfolded = detail::unit_points(draw, dim() - 1, shard);
    Points points(shard.size(), dim());
    for (Eigen::Index i = 0; i < points.rows(); ++i) {
      Vector position = unfolded.row(i);
      int face = 0;
      while (face + 1 < 2 * dim() && position[0] >= share(face)) position[0] -= share(face++);
      position[0] = std::min(position[0] / share(face), 1.0);
      points.row(i) = on_face(face, position);
    }
    return points;
  }

  Bounds bounds_;
  Vector sides_;
};

Bounds checked_bounds(const std::vector<double>& lower, const std::vector<double>& upper) {
  const auto refuse = [&](std::string_view why) {
    return std::invalid_argument(fmt::format("cannot make a box from ({}) to ({}): {}",
                                             fmt::join(lower, ", "), fmt::join(upper, ", "), why));
  };
  if (lower.empty() || lower.size() != upper.size()) {
    throw refuse("both corners need the same number of coordinates, at least one");
  }
  Bounds bounds{.lower = Vector::Map(lower.data(), std::ssize(lower)),
                .upper = Vector::Map(upper.data(), std::ssize(upper))};
  const Vector sides = bounds.upper - bounds.lower;
  if (!sides.allFinite()) throw refuse("the bounds must be finite");
  if (sides.minCoeff() <= 0) throw refuse("each lower bound must be under its upper bound");
  return bounds;
}

}  // namespace

Hypercube::Hypercube(const std::vector<double>& lower, const std::vector<double>& upper)
    : Geometry(std::make_shared<Box>(checked_bounds(lower, upper))) {}

Interval::Interval(double left, double right) : Hypercube({left}, {right}) {}

Rectangle::Rectangle(const std::vector<double>& lower, const std::vector<double>& upper)
    : Hypercube(lower, upper) {
  if (dim() == 2) return;
  throw std::invalid_argument(
      fmt::format("a Rectangle's corners have 2 coordinates, not {}; use Hypercube", dim()));
}

}  // namespace pinn
