#pragma once

#include <cstdint>

#include <pinn/derivatives/detail/jacobian.hpp>

namespace pinn::detail {

/// Some parameters, and what the loss is there. Nothing changes its tensors.
struct Trial {
  Tensor parameters;
  /// The weighted terms.
  Tensor losses;
  /// Zero for a variable that it would push past a bound.
  Tensor gradient;
  /// Their sum; infinite if it or the gradient is not finite.
  double loss = 0;
};

/// The loss over all replicas. Every call is collective, and gives the same bits on all, so that an
/// optimiser which decides by these alone takes the same path on each.
class Objective {
 public:
  virtual ~Objective() = default;

  /// With the variables put within their bounds.
  [[nodiscard]] virtual Trial at(const Tensor& parameters) = 0;
  /// The first replica's, as another number of threads may round differently.
  [[nodiscard]] virtual double agreed(double number) = 0;
  /// The same, in place.
  virtual void agree(const Tensor& values) = 0;

  // For least squares: the loss is the sum over the replicas of their residuals' squares. These are
  // in float64, and each replica has other rows.

  [[nodiscard]] virtual Tensor residuals(const Tensor& parameters) = 0;
  /// With zeros for a variable that is held at a bound.
  [[nodiscard]] virtual Jacobian jacobian(const Trial& here) = 0;
  /// Over the replicas, in place.
  virtual void sum(const Tensor& values) = 0;
  /// The rows of one replica after another.
  [[nodiscard]] virtual Tensor gather(const Tensor& by_row) = 0;
  [[nodiscard]] virtual Jacobian gather(const Jacobian& own) = 0;
  /// Local. Deals numbered tasks out to the replicas.
  [[nodiscard]] virtual bool is_mine(std::int64_t task) const = 0;

  [[nodiscard]] double dot(const Tensor& a, const Tensor& b) {
    return agreed(a.to(at::kDouble).dot(b.to(at::kDouble)).item<double>());
  }
};

}  // namespace pinn::detail
