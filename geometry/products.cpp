#include <stdexcept>
#include <utility>

#include <pinn/geometry/detail/arguments.hpp>
#include <pinn/geometry/detail/domain.hpp>
#include <pinn/geometry/hypercube.hpp>
#include <pinn/geometry/products.hpp>

namespace pinn {
namespace {

using detail::Description;
using detail::Domain;
using detail::Vector;

/// `x`, with `middle` in place of its `removed` coordinates from `place` on.
Vector spliced(const Point& x, Eigen::Index place, Eigen::Index removed, const Vector& middle) {
  const Eigen::Index after = x.size() - place - removed;
  Vector result(place + middle.size() + after);
  result.head(place) = x.head(place);
  result.segment(place, middle.size()) = middle;
  result.tail(after) = x.tail(after);
  return result;
}

/// Inserts axes before the range numbered `place`. Predicates go on seeing the axes they knew.
std::shared_ptr<const Domain> with_ranges(Description description, Eigen::Index place,
                                          const Bounds& added) {
  description.ranges = {.lower = spliced(description.ranges.lower, place, 0, added.lower),
                        .upper = spliced(description.ranges.upper, place, 0, added.upper)};
  for (detail::BoundaryPiece& piece : description.pieces) {
    if (!piece.sees_ranges) continue;
    piece.where = [where = std::move(piece.where), first = description.shape->dim() + place,
                   count = added.lower.size()](const Point& x) {
      return where(spliced(x, first, count, Vector()));
    };
  }
  return std::make_shared<Domain>(std::move(description));
}

Interval interval_of_time(double t0, double t1) {
  static_cast<void>(detail::checked_bounds({t0}, {t1}, "a TimeDomain"));
  return {t0, t1};
}

std::shared_ptr<const Domain> as_time(Description interval) {
  interval.time_axis = 0;
  return std::make_shared<Domain>(std::move(interval));
}

std::shared_ptr<const Domain> with_time(Description description, const Bounds& time) {
  if (description.time_axis) throw std::invalid_argument("the geometry already has a time axis");
  description.time_axis = description.shape->dim();
  return with_ranges(std::move(description), 0, time);
}

std::shared_ptr<const Domain> during(Description description, const Description& time) {
  if (!description.time_axis) throw std::invalid_argument("the geometry has no time axis");
  if (description.time_axis < description.shape->dim()) {
    description.shape = time.shape;
  } else {
    description.ranges.lower[0] = time.shape->bounds().lower[0];
    description.ranges.upper[0] = time.shape->bounds().upper[0];
  }
  return std::make_shared<Domain>(std::move(description));
}

std::shared_ptr<const Domain> with_parameters(const Description& description,
                                              const Bounds& ranges) {
  return with_ranges(description, description.ranges.lower.size(), ranges);
}

}  // namespace

TimeDomain::TimeDomain(double t0, double t1)
    : Geometry(as_time(domain_of(interval_of_time(t0, t1)).description())) {}

GeometryXTime::GeometryXTime(const Geometry& geometry, const TimeDomain& time)
    : Geometry(with_time(domain_of(geometry).description(), time.bounds())) {}

During::During(const Geometry& geometry, const TimeDomain& time)
    : Geometry(during(domain_of(geometry).description(), domain_of(time).description())) {}

GeometryXParameters::GeometryXParameters(const Geometry& geometry, const std::vector<double>& lower,
                                         const std::vector<double>& upper)
    : Geometry(with_parameters(domain_of(geometry).description(),
                               detail::checked_bounds(lower, upper, "parameters"))) {}

}  // namespace pinn
