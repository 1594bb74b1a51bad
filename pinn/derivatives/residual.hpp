#pragma once

#include <functional>
#include <initializer_list>
#include <utility>
#include <vector>

#include <pinn/tensor.hpp>

namespace pinn {

/// One tensor of shape (N, 1) or (N) for each equation. Each becomes a term of the loss.
struct Residuals {
  // NOLINTBEGIN(google-explicit-constructor): a residual may return a tensor or a list.
  Residuals(Tensor one) : equations{std::move(one)} {}
  Residuals(std::vector<Tensor> several) : equations(std::move(several)) {}
  Residuals(std::initializer_list<Tensor> several) : equations(several) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<Tensor> equations;
};

/// A function that is zero where `u` (N, outputs) solves the problem at the points `x` (N, dim).
/// Engines call it with any number of points, and the taylor engine with placeholders for `u`.
using Residual = std::function<Residuals(const Tensor& x, const Tensor& u)>;

/// A `Residual` that also takes `data` (N, k) attached to the points, such as normals or auxiliary
/// fields. The derivatives of `data` are zero.
using DataResidual = std::function<Residuals(const Tensor& x, const Tensor& u, const Tensor& data)>;

namespace detail {
/// Wraps `residual` to take data and ignore them. An empty function gives an empty function.
[[nodiscard]] inline DataResidual ignoring_data(Residual residual) {
  if (!residual) return {};
  return [residual = std::move(residual)](const Tensor& x, const Tensor& u, const Tensor&) {
    return residual(x, u);
  };
}
}  // namespace detail

}  // namespace pinn
