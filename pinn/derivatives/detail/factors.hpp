// Interprets the factors that a `Job` writes as rows of a Jacobian.
#pragma once

#include <pinn/derivatives/detail/jacobian.hpp>
#include <pinn/derivatives/detail/symbolic/plan.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// Returns the number of factors that a `Job` writes for each point.
[[nodiscard]] std::int64_t factor_count(const Architecture& network, const Plan& plan);

/// Returns the Jacobian rows that `factors` holds. Most of their tensors are views of `factors`.
[[nodiscard]] Rows rows_in(const Tensor& factors, const Architecture& network, const Plan& plan,
                           const Tensor& parameters);

}  // namespace pinn::detail
