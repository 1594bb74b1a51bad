#pragma once

#include <memory>

#include <pinn/geometry/detail/shape.hpp>

namespace pinn::detail {

/// The similarity transform x ↦ to + scale · (x − from) · turn, on row vectors.
struct Motion {
  Vector from;
  Vector to;
  double scale = 1;
  /// A rotation, or empty for none.
  Eigen::MatrixXd turn;

  [[nodiscard]] Vector apply(const Point& x) const;
  [[nodiscard]] Vector undo(const Point& x) const;
};

[[nodiscard]] std::shared_ptr<const Shape> moved(const std::shared_ptr<const Shape>& shape,
                                                 const Motion& motion);

}  // namespace pinn::detail
