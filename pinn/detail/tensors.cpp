#include <limits>
#include <memory>
#include <stdexcept>

#include <ATen/ops/empty.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <pinn/detail/support/checksum.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/timeline.hpp>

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

Points to_points(const Tensor& matrix) {
  return Points::Map(values_of(matrix).data(), matrix.size(0), matrix.size(1));
}

std::string_view name_of(Precision precision) {
  return precision == Precision::float64 ? "float64" : "float32";
}

std::int64_t block_size(at::Device device) { return device.is_cpu() ? 1024 : 32768; }

Tensor large_empty(at::IntArrayRef sizes, const at::TensorOptions& options) {
  Tensor tensor = at::empty(sizes, options);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = 2 << 20;
  void* start = tensor.data_ptr();
  std::size_t bytes = tensor.nbytes();
  if (tensor.is_cpu() && std::align(huge_page, huge_page, start, bytes) != nullptr) {
    madvise(start, bytes - bytes % huge_page, MADV_HUGEPAGE);  // only advice, so it may fail
  }
#endif
  return tensor;
}

void copy_into(const Tensor& target, const Tensor& on_host) {
  if (target.is_cpu()) {
    target.copy_(on_host);
  } else {
    timed(Phase::copies, [&] { target.copy_(on_host.pin_memory(), /*non_blocking=*/true); });
  }
}

Tensor copy_to(at::Device device, const Tensor& on_host) {
  Tensor copy = at::empty(on_host.sizes(), on_host.options().device(device));
  copy_into(copy, on_host);
  return copy;
}

bool same_memory(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() == b.defined();
  return a.const_data_ptr() == b.const_data_ptr() && a.sizes() == b.sizes();
}

std::vector<double> values_of(const Tensor& tensor) {
  const Tensor packed = tensor.to(at::kCPU, at::kDouble).contiguous();
  return {packed.const_data_ptr<double>(), packed.const_data_ptr<double>() + packed.numel()};
}

std::string shape_of(const Tensor& tensor) {
  return fmt::format("({})", fmt::join(tensor.sizes(), ", "));
}

std::string text_of(const Point& x) {
  return fmt::format("({:.7g})", fmt::join(x.data(), x.data() + x.size(), ", "));
}

std::uint64_t checksum_of(const Tensor& tensor) {
  const Tensor packed = tensor.cpu().contiguous();
  return checksum(
      std::span(static_cast<const std::byte*>(packed.const_data_ptr()), packed.nbytes()));
}

void require_points(const Tensor& x, int dim) {
  if (x.defined() && x.dim() == 2 && x.size(1) == dim) return;
  throw std::invalid_argument(
      fmt::format("predict needs points of shape (N, {}), not {}", dim, shape_of(x)));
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
    const bool is_like_x = matrix.scalar_type() == x.scalar_type() && matrix.device() == x.device();
    return is_like_x ? matrix : matrix.to(x.device(), x.scalar_type());
  }
  const std::string message = fmt::format(
      "{} has shape {} for {} points, but must have shape ({}, {})", what, shape_of(values), rows,
      rows, columns == any_columns ? "k" : std::to_string(columns));
  if (!matrix.sizes().equals({rows, rows})) throw std::invalid_argument(message);
  throw AccidentalBroadcast(
      message + "; a tensor of shape (N) was probably combined with one of shape (N, 1)");
}

}  // namespace pinn::detail
