#pragma once

#include <cstdint>
#include <functional>

#include <ATen/core/Tensor.h>

namespace pinn {

/// Points and fields are matrices with one row for each point.
using Tensor = at::Tensor;

/// A function that maps points (N, dim) to a matrix with one row of values for each point.
using Field = std::function<Tensor(const Tensor& x)>;

enum class Precision : std::uint8_t { float32, float64 };

}  // namespace pinn
