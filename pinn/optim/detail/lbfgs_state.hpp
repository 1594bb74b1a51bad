#pragma once

#include <pinn/optim/detail/method.hpp>

namespace pinn::detail {

[[nodiscard]] std::unique_ptr<Method> start(const LBFGS& options, const Tensor& parameters);

}  // namespace pinn::detail
