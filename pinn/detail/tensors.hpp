// Conversions and shape checks at the border between users' tensors and ours.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <pinn/geometry/geometry.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

[[nodiscard]] at::ScalarType dtype_of(Precision precision);
[[nodiscard]] double epsilon_of(at::ScalarType dtype);
[[nodiscard]] Tensor to_tensor(const Points& points, at::ScalarType dtype);

/// Such as "(3, 2)".
[[nodiscard]] std::string shape_of(const Tensor& tensor);

/// A result with a column for each point.
class AccidentalBroadcast : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

inline constexpr std::int64_t any_columns = -1;

/// `values` as a matrix with a row for each of the points `x`, in their precision. A vector is one
/// column; nothing is broadcast. The error for any other shape starts with `what`.
[[nodiscard]] Tensor per_point(const Tensor& values, const Tensor& x, std::int64_t columns,
                               std::string_view what);

}  // namespace pinn::detail
