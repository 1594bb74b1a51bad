#include <numeric>
#include <stdexcept>
#include <string_view>

#include <fmt/format.h>

#include <pinn/derivatives/detail/differentiator.hpp>
#include <pinn/derivatives/operators.hpp>
#include <pinn/detail/scope.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn {
namespace {

void check_column(const Tensor& matrix, int column, std::string_view kind, std::string_view name) {
  if (column >= 0 && column < matrix.size(1)) return;
  throw std::invalid_argument(fmt::format("a derivative asks for {} {}, but {} has shape {}", kind,
                                          column, name, detail::shape_of(matrix)));
}

}  // namespace

Tensor jacobian(const Tensor& y, const Tensor& x, int i) {
  if (x.dim() != 2) {
    throw std::invalid_argument(
        fmt::format("a derivative needs points x of shape (N, dim), not {}", detail::shape_of(x)));
  }
  const Tensor matrix = detail::per_point(y, x, detail::any_columns, "the y of a derivative");
  check_column(matrix, i, "component", "y");
  return detail::gradient(matrix, i, x);
}

Tensor jacobian(const Tensor& y, const Tensor& x, int i, int j) {
  const Tensor gradient = jacobian(y, x, i);
  check_column(x, j, "axis", "x");
  return gradient.slice(1, j, j + 1);
}

Tensor hessian(const Tensor& y, const Tensor& x, HessianOptions options) {
  const Tensor gradient = jacobian(y, x, options.component);
  check_column(x, options.i, "axis", "x");
  return jacobian(gradient, x, options.i, options.j);
}

Tensor laplacian(const Tensor& y, const Tensor& x, const LaplacianOptions& options) {
  const Tensor gradient = jacobian(y, x, options.component);
  std::vector<int> axes = options.axes;
  if (axes.empty()) {
    axes.resize(detail::Scope::space_dim().value_or(x.size(1)));
    if (axes.empty()) throw std::invalid_argument("a Laplacian needs axes, as there is no space");
    std::iota(axes.begin(), axes.end(), 0);
  }
  Tensor sum;
  for (const int axis : axes) {
    check_column(x, axis, "axis", "x");
    const Tensor second = jacobian(gradient, x, axis, axis);
    sum = sum.defined() ? sum.add(second) : second;
  }
  return sum;
}

}  // namespace pinn
