#pragma once

#include <cstdint>
#include <memory>

#include <pinn/optim/detail/objective.hpp>
#include <pinn/optim/detail/sparsity.hpp>

namespace pinn::detail {

/// (JᵀJ + λ·mean(diag JᵀJ)·I) δ = −Jᵀr, for the rows of all replicas. Every call is collective.
class NormalEquations {
 public:
  virtual ~NormalEquations() = default;

  /// Sets λ. False if the equations are then singular within rounding.
  [[nodiscard]] virtual bool damp(double damping) = 0;
  /// δ, in float64, for any values `r` of this replica's rows.
  [[nodiscard]] virtual Tensor solve(const Tensor& r) = 0;
  /// The inverse of the damped JᵀJ, times the sum of the replicas' vectors, which it may change.
  [[nodiscard]] virtual Tensor inverse_times(const Tensor& by_parameter) = 0;
  /// Local: J · `step`, for this replica's rows.
  [[nodiscard]] virtual Tensor change_of_residuals(const Tensor& step) const = 0;
};

/// Collective. In the space of the parameters or of the rows, whichever is smaller, or without a
/// matrix if that takes more than `memory_limit` bytes.
[[nodiscard]] std::unique_ptr<NormalEquations> normal_equations_at(Objective& objective,
                                                                   const Trial& here,
                                                                   std::int64_t memory_limit);

/// Collective. For a decomposed network. Throws if they take more than `memory_limit` bytes.
[[nodiscard]] std::unique_ptr<NormalEquations> sparse_equations_at(Objective& objective,
                                                                   const Trial& here,
                                                                   const Sparsity& sparsity,
                                                                   std::int64_t memory_limit);

}  // namespace pinn::detail
