#pragma once

#include <cstdint>
#include <limits>
#include <memory>

#include <Eigen/Core>

#include <pinn/geometry/draw.hpp>
#include <pinn/geometry/shard.hpp>

namespace pinn {

/// One point per row. Geometry is always in double precision.
using Points = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
/// A view of one point, such as a row of `Points`.
using Point = Eigen::Ref<const Eigen::RowVectorXd>;

enum class Region : std::uint8_t { interior, boundary };

struct Bounds {
  Eigen::RowVectorXd lower;
  Eigen::RowVectorXd upper;
};

namespace detail {
class Shape;
}

/// Any shape, as an immutable value. Make one with `Interval`, `Rectangle` or `Hypercube`.
class Geometry {
 public:
  [[nodiscard]] int dim() const;
  /// The smallest box around the shape.
  [[nodiscard]] const Bounds& bounds() const;

  /// Whether `x` is in the shape or on its boundary. `epsilon` is the relative precision that `x`
  /// was stored in: pass float's for a point that has been through float32.
  [[nodiscard]] bool inside(const Point& x, double epsilon = double_epsilon) const;
  [[nodiscard]] bool on_boundary(const Point& x, double epsilon = double_epsilon) const;

  /// How many points the draw has: `draw.total`, or a few more for a grid.
  [[nodiscard]] std::int64_t count(Region region, const Draw& draw) const;
  /// All points of the draw, uniform by measure.
  [[nodiscard]] Points sample(Region region, const Draw& draw) const;
  /// The rows `shard` of the above, at the cost of those rows alone.
  [[nodiscard]] Points sample(Region region, const Draw& draw, Shard shard) const;

 protected:
  explicit Geometry(std::shared_ptr<const detail::Shape> shape);

 private:
  static constexpr double double_epsilon = std::numeric_limits<double>::epsilon();

  std::shared_ptr<const detail::Shape> shape_;
};

}  // namespace pinn
