// A `Job`'s factors, as rows of a Jacobian.
#pragma once

#include <pinn/derivatives/detail/jacobian.hpp>
#include <pinn/derivatives/detail/symbolic/plan.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// For each point.
[[nodiscard]] std::int64_t factor_count(const Architecture& network, const Plan& plan);

/// Mostly views of `factors`.
[[nodiscard]] Rows rows_in(const Tensor& factors, const Architecture& network, const Plan& plan,
                           const Tensor& parameters);

}  // namespace pinn::detail
