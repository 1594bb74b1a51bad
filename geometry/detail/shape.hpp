#pragma once

#include <pinn/geometry/geometry.hpp>

namespace pinn::detail {

/// What a kind of shape implements. `Geometry` states the contracts and checks the arguments.
class Shape {
 public:
  virtual ~Shape() = default;

  [[nodiscard]] virtual const Bounds& bounds() const = 0;
  [[nodiscard]] virtual bool inside(const Point& x, double epsilon) const = 0;
  [[nodiscard]] virtual bool on_boundary(const Point& x, double epsilon) const = 0;
  [[nodiscard]] virtual std::int64_t count(Region region, const Draw& draw) const = 0;
  [[nodiscard]] virtual Points sample(Region region, const Draw& draw, Shard shard) const = 0;
};

}  // namespace pinn::detail
