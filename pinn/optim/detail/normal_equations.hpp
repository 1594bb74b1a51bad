#pragma once

#include <cstdint>
#include <memory>

#include <pinn/optim/detail/objective.hpp>
#include <pinn/optim/detail/sparsity.hpp>

namespace pinn::detail {

/// The system (JᵀJ + λ·mean(diag JᵀJ)·I) δ = −Jᵀr, over the rows of all replicas. Every call but
/// `change_of_residuals` is collective.
class NormalEquations {
 public:
  virtual ~NormalEquations() = default;

  /// Sets λ. Returns false if the equations are then singular within rounding.
  [[nodiscard]] virtual bool damp(double damping) = 0;
  /// Returns δ, in float64, for any values `r` of this replica's rows.
  [[nodiscard]] virtual Tensor solve(const Tensor& r) = 0;
  /// Returns the inverse of the damped JᵀJ times the sum over the replicas of `by_parameter`, which
  /// it may overwrite.
  [[nodiscard]] virtual Tensor inverse_times(const Tensor& by_parameter) = 0;
  /// Returns J · `step` for this replica's rows, without communication.
  [[nodiscard]] virtual Tensor change_of_residuals(const Tensor& step) const = 0;
};

/// Leave to drop a part of J whose squares sum to less than the shift of the diagonal.
struct Truncation {
  /// The least λ that the equations will get.
  double damping = 0;
  /// Whether it is worth trying for speed alone.
  bool may_pay = true;
  /// Set if that was tried, and would have left too much to pay.
  bool has_failed = false;
};

/// Forms the normal equations: in blocks if the parameters have a `sparsity`; otherwise in the
/// space of the parameters or of the rows, whichever is smaller, or matrix-free if the matrices
/// would take more than `memory_limit` bytes. Collective.
[[nodiscard]] std::unique_ptr<NormalEquations> normal_equations_at(
    Objective& objective, const Trial& here, const Sparsity& sparsity, std::int64_t memory_limit,
    Truncation* truncation = nullptr);

/// Forms the block-sparse equations. Throws if their factor takes more than `memory_limit` bytes.
[[nodiscard]] std::unique_ptr<NormalEquations> sparse_equations_at(Objective& objective,
                                                                   const Trial& here,
                                                                   const Sparsity& sparsity,
                                                                   std::int64_t memory_limit);

}  // namespace pinn::detail
