#include <limits>
#include <stdexcept>

#include <ATen/ops/empty.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/detail/tensors.hpp>

namespace pinn::detail {

at::ScalarType dtype_of(Precision precision) {
  return precision == Precision::float64 ? at::kDouble : at::kFloat;
}

double epsilon_of(at::ScalarType dtype) {
  return dtype == at::kDouble ? std::numeric_limits<double>::epsilon()
                              : std::numeric_limits<float>::epsilon();
}

Tensor to_tensor(const Points& points, at::ScalarType dtype) {
  const Tensor tensor = at::empty({points.rows(), points.cols()}, at::kDouble);
  Points::Map(tensor.data_ptr<double>(), points.rows(), points.cols()) = points;
  return tensor.to(dtype);
}

std::string shape_of(const Tensor& tensor) {
  return fmt::format("({})", fmt::join(tensor.sizes(), ", "));
}

Tensor per_point(const Tensor& values, const Tensor& x, std::int64_t columns,
                 std::string_view what) {
  if (!values.defined() || values.is_complex()) {
    throw std::invalid_argument(fmt::format("{} must be a tensor of real numbers", what));
  }
  const std::int64_t rows = x.size(0);
  // At a single point, squeeze() leaves no dimension at all.
  const bool is_column = values.dim() == 1 || (values.dim() == 0 && rows == 1);
  const Tensor matrix = is_column ? values.reshape({values.numel(), 1}) : values;
  if (matrix.dim() == 2 && matrix.size(0) == rows &&
      (columns == any_columns || matrix.size(1) == columns)) {
    return matrix.scalar_type() == x.scalar_type() ? matrix : matrix.to(x.scalar_type());
  }
  const std::string message = fmt::format(
      "{} has shape {} for {} points, but must have shape ({}, {})", what, shape_of(values), rows,
      rows, columns == any_columns ? "k" : std::to_string(columns));
  if (!matrix.sizes().equals({rows, rows})) throw std::invalid_argument(message);
  throw AccidentalBroadcast(
      message + "; a tensor of shape (N) was probably combined with one of shape (N, 1)");
}

}  // namespace pinn::detail
