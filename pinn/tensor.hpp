#pragma once

#include <cstdint>
#include <functional>

#include <ATen/core/Tensor.h>

namespace pinn {

/// Points and fields are matrices with one row for each point.
using Tensor = at::Tensor;

/// A function of points (N, dim), with a row of values for each.
using Field = std::function<Tensor(const Tensor& x)>;

enum class Precision : std::uint8_t { float32, float64 };

}  // namespace pinn
