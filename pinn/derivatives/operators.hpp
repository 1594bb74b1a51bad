// Derivatives with respect to the coordinates. In each function, `x` is the points (N, dim) as they
// were handed to the residual, and `y` is the solution or any expression of it and of `x`, of shape
// (N, m) or (N).
#pragma once

#include <vector>

#include <pinn/tensor.hpp>

namespace pinn {

/// The gradient of column `i` of `y`, of shape (N, dim).
[[nodiscard]] Tensor jacobian(const Tensor& y, const Tensor& x, int i = 0);
/// ∂y_i/∂x_j, of shape (N, 1).
[[nodiscard]] Tensor jacobian(const Tensor& y, const Tensor& x, int i, int j);

struct HessianOptions {
  int component = 0;
  int i = 0;
  int j = 0;
};

/// ∂²y_component/∂x_i∂x_j, of shape (N, 1).
[[nodiscard]] Tensor hessian(const Tensor& y, const Tensor& x, HessianOptions options = {});

struct LaplacianOptions {
  int component = 0;
  /// The axes to sum over. Empty means the spatial axes: all but time and parameters.
  std::vector<int> axes;
};

/// The sum of ∂²y_component/∂x_a² over the axes, of shape (N, 1).
[[nodiscard]] Tensor laplacian(const Tensor& y, const Tensor& x,
                               const LaplacianOptions& options = {});

}  // namespace pinn
