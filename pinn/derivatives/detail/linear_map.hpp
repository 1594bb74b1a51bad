// The stage of a term that ties points together.
#pragma once

#include <pinn/tensor.hpp>

namespace pinn::detail {

/// A linear map from the values of a pointwise function, at the points of a row, to the row's
/// residuals. Rows are what replicas share out, so a row holds every point that its residuals need.
///
/// `points` has the shape (rows, group, columns): each point's coordinates, and then its data. Both
/// functions are tensor code on the device of their arguments. A CUDA graph may replay them, so
/// they take their coefficients from `points`, and neither from the host nor from `item()`.
class LinearMap {
 public:
  virtual ~LinearMap() = default;

  /// Returns the number of residuals of a row, if the function has this many values at a point.
  [[nodiscard]] virtual int equations(int values) const { return values; }
  /// Maps `values` (rows, group, values) to residuals (rows, equations).
  [[nodiscard]] virtual Tensor apply(const Tensor& values, const Tensor& points) const = 0;
  /// Maps `adjoints` (rows, equations) to those of the values (rows, group, values).
  [[nodiscard]] virtual Tensor transposed(const Tensor& adjoints, const Tensor& points) const = 0;
};

/// Sums each value over a row's points. With signs or weights among the points' data, that gives
/// the jump of a periodic or an interface condition, and a quadrature.
class Summation final : public LinearMap {
 public:
  [[nodiscard]] Tensor apply(const Tensor& values, const Tensor& /*points*/) const override {
    return values.sum(1);
  }
  [[nodiscard]] Tensor transposed(const Tensor& adjoints, const Tensor& points) const override {
    return adjoints.unsqueeze(1).expand({-1, points.size(1), -1});
  }
};

}  // namespace pinn::detail
