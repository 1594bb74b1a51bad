// Conversions and shape checks at the border between users' tensors and ours.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <pinn/geometry/geometry.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

[[nodiscard]] at::ScalarType dtype_of(Precision precision);
[[nodiscard]] double epsilon_of(at::ScalarType dtype);
[[nodiscard]] Tensor to_tensor(const Points& points, at::ScalarType dtype);
[[nodiscard]] Points to_points(const Tensor& matrix);

[[nodiscard]] std::string_view name_of(Precision precision);

/// Calls `work` with a float or a double, whichever `tensor` holds.
template <class Work>
void with_number_type(const Tensor& tensor, const Work& work) {
  if (tensor.scalar_type() == at::kDouble) return work(double{});
  work(float{});
}

/// How many points to give at a time to code that runs on LibTorch's operators.
[[nodiscard]] std::int64_t block_size(at::Device device);

/// Allocates like `at::empty`, for a matrix that is made anew at each step. It asks for huge pages,
/// as touching small ones for the first time would take a tenth of that step.
[[nodiscard]] Tensor large_empty(at::IntArrayRef sizes, const at::TensorOptions& options);

/// These two functions copy a tensor from the host, without waiting for the device.
void copy_into(const Tensor& target, const Tensor& on_host);
[[nodiscard]] Tensor copy_to(at::Device device, const Tensor& on_host);

/// Whether two contiguous tensors are the same numbers in memory, or are both undefined.
[[nodiscard]] bool same_memory(const Tensor& a, const Tensor& b);

[[nodiscard]] std::vector<double> values_of(const Tensor& tensor);
[[nodiscard]] std::uint64_t checksum_of(const Tensor& tensor);

/// Formats a tensor's shape, such as "(3, 2)".
[[nodiscard]] std::string shape_of(const Tensor& tensor);
/// Formats a point, such as "(0.5, 1)".
[[nodiscard]] std::string text_of(const Point& x);

/// Throws unless `x` has shape (N, dim).
void require_points(const Tensor& x, int dim);

/// Thrown when a result for N points has shape (N, N), which suggests an unintended broadcast.
class AccidentalBroadcast : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

inline constexpr std::int64_t any_columns = -1;

/// Returns `values` as a matrix with a row for each of the points `x`, in their precision. A vector
/// is one column; nothing is broadcast. The error for any other shape starts with `what`.
[[nodiscard]] Tensor per_point(const Tensor& values, const Tensor& x, std::int64_t columns,
                               std::string_view what);

}  // namespace pinn::detail
