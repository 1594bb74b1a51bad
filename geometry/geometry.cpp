#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/geometry/detail/shape.hpp>
#include <pinn/geometry/geometry.hpp>

namespace pinn {
namespace {

constexpr std::int64_t most_points = std::int64_t{1} << 40;

void check_dimension(const Point& x, int dim) {
  if (x.size() == dim) return;
  throw std::invalid_argument(
      fmt::format("the point has {} coordinates, but the geometry has {}", x.size(), dim));
}

}  // namespace

Geometry::Geometry(std::shared_ptr<const detail::Shape> shape) : shape_(std::move(shape)) {}

int Geometry::dim() const { return static_cast<int>(bounds().lower.size()); }

const Bounds& Geometry::bounds() const { return shape_->bounds(); }

bool Geometry::inside(const Point& x, double epsilon) const {
  check_dimension(x, dim());
  return shape_->inside(x, epsilon);
}

bool Geometry::on_boundary(const Point& x, double epsilon) const {
  check_dimension(x, dim());
  return shape_->on_boundary(x, epsilon);
}

std::int64_t Geometry::count(Region region, const Draw& draw) const {
  if (draw.total < 0 || draw.total > most_points) {
    throw std::invalid_argument(
        fmt::format("cannot draw {} points; the number must be from 0 to 2^40", draw.total));
  }
  return shape_->count(region, draw);
}

Points Geometry::sample(Region region, const Draw& draw) const {
  return sample(region, draw, {.begin = 0, .end = count(region, draw)});
}

Points Geometry::sample(Region region, const Draw& draw, Shard shard) const {
  const std::int64_t total = count(region, draw);
  if (shard.begin < 0 || shard.end < shard.begin || shard.end > total) {
    throw std::invalid_argument(fmt::format("the shard [{}, {}) is not part of a draw of {} points",
                                            shard.begin, shard.end, total));
  }
  return shape_->sample(region, draw, shard);
}

}  // namespace pinn
