#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/geometry/detail/shape.hpp>
#include <pinn/geometry/point_cloud.hpp>

namespace pinn {
namespace detail {
namespace {

/// Points, with an index along the axis on which they spread most.
class Sites {
 public:
  explicit Sites(Points points) : points_(std::move(points)), order_(points_.rows()) {
    if (order_.empty()) return;
    (points_.colwise().maxCoeff() - points_.colwise().minCoeff()).maxCoeff(&axis_);
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [this](Eigen::Index row) { return points_(row, axis_); });
  }

  /// The row of the nearest point, if it is within `reach` of `x`.
  [[nodiscard]] std::optional<Eigen::Index> find(const Point& x, double reach) const {
    const auto place = [this](Eigen::Index row) { return points_(row, axis_); };
    std::optional<Eigen::Index> nearest;
    for (auto row = std::ranges::lower_bound(order_, x[axis_] - reach, {}, place);
         row != order_.end() && place(*row) <= x[axis_] + reach; ++row) {
      if (const double distance = (points_.row(*row) - x).norm(); distance <= reach) {
        reach = distance;
        nearest = *row;
      }
    }
    return nearest;
  }

  [[nodiscard]] Atlas atlas() const {
    if (order_.empty()) return {};
    const auto count = static_cast<double>(points_.rows());
    const auto map = [this, count](const Point& u) -> Vector {
      return points_.row(static_cast<Eigen::Index>(std::min(u[0] * count, count - 1)));
    };
    return {.charts = {{.sides = Vector::Ones(1), .map = map, .sites = points_.rows()}},
            .measure = count};
  }

  [[nodiscard]] double support(const Point& direction) const {
    double most = -std::numeric_limits<double>::infinity();
    for (const auto x : points_.rowwise()) most = std::max(most, x.dot(direction));
    return most;
  }

 private:
  Points points_;
  std::vector<Eigen::Index> order_;
  Eigen::Index axis_ = 0;
};

double support_of(const Sites& a, const Sites& b, const Point& direction) {
  return std::max(a.support(direction), b.support(direction));
}

class Cloud final : public Shape {
 public:
  /// `normals` has a row for each site of the boundary: zero if none was given.
  Cloud(Sites interior, Sites boundary, Points normals)
      : Shape(bounds_from(static_cast<int>(normals.cols()),
                          [&](const Point& d) { return support_of(interior, boundary, d); }),
              1),
        interior_(std::move(interior)),
        boundary_(std::move(boundary)),
        normals_(std::move(normals)) {}

  bool contains(const Point& x) const override { return inside(x, {}); }

  bool inside(const Point& x, Tolerance tolerance) const override {
    return interior_.find(x, reach(tolerance)) || boundary_.find(x, reach(tolerance));
  }

  std::vector<Contact> contacts(const Point& x, Tolerance tolerance) const override {
    const auto row = boundary_.find(x, reach(tolerance));
    if (!row) return {};
    return {{.normal = normals_.row(*row).normalized()}};
  }

  double signed_distance(const Point& /*x*/) const override {
    throw std::invalid_argument("a PointCloud has no signed distance");
  }

  Atlas interior() const override { return interior_.atlas(); }
  Atlas boundary() const override { return boundary_.atlas(); }
  bool is_solid() const override { return false; }

  double support(const Point& direction) const override {
    return support_of(interior_, boundary_, direction);
  }

 private:
  Sites interior_;
  Sites boundary_;
  Points normals_;
};

void check_rows(const Points& rows, Eigen::Index dim, std::string_view what) {
  if (rows.rows() > 0 && rows.cols() != dim) {
    throw std::invalid_argument(fmt::format(
        "the PointCloud's {} have {} coordinates, but its points {}", what, rows.cols(), dim));
  }
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    if (rows.row(i).allFinite()) continue;
    throw std::invalid_argument(
        fmt::format("row {} of the PointCloud's {} is not finite", i, what));
  }
}

void check_normals(const Points& normals, Eigen::Index count) {
  if (normals.rows() != count) {
    throw std::invalid_argument(fmt::format(
        "the PointCloud has {} boundary points, but {} boundary normals", count, normals.rows()));
  }
  for (Eigen::Index i = 0; i < count; ++i) {
    if (normals.row(i).norm() > 0) continue;
    throw std::invalid_argument(fmt::format("row {} of the PointCloud's normals is zero", i));
  }
}

std::shared_ptr<const Shape> cloud(const Points& points, const Points& boundary,
                                   const Points& normals) {
  if (points.size() == 0) throw std::invalid_argument("a PointCloud needs at least one point");
  const Eigen::Index dim = points.cols();
  check_rows(points, dim, "points");
  check_rows(boundary, dim, "boundary points");
  check_rows(normals, dim, "boundary normals");
  if (normals.rows() > 0) check_normals(normals, boundary.rows());
  return std::make_shared<Cloud>(Sites(points), Sites(boundary),
                                 normals.rows() > 0 ? normals : Points::Zero(boundary.rows(), dim));
}

}  // namespace
}  // namespace detail

PointCloud::PointCloud(const Points& points, const Points& boundary_points,
                       const Points& boundary_normals)
    : Geometry(detail::cloud(points, boundary_points, boundary_normals)) {}

}  // namespace pinn
