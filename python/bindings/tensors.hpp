#pragma once

// LibTorch's own converter between at::Tensor and torch.Tensor.
#include <functional>
#include <utility>
#include <vector>

#include <torch/csrc/utils/pybind.h>

#include <pinn/derivatives/residual.hpp>

#include "bindings.hpp"

namespace pinn::python {

/// A `DataResidual` in a form that Python can supply: it returns a list of tensors.
using ListResidual =
    std::function<std::vector<Tensor>(const Tensor& x, const Tensor& u, const Tensor& data)>;

}  // namespace pinn::python
