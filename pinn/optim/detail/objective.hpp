#pragma once

#include <cstdint>

#include <pinn/derivatives/detail/jacobian.hpp>
#include <pinn/derivatives/detail/patches/strips.hpp>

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

  // For vectors with a number for each parameter. Of a decomposed network, a replica has only some.

  /// Each number becomes that of the parameter's owner, or of the first replica.
  virtual void agree(const Tensor& values) = 0;
  /// `rows` · `vector`. Replicas that have one network may round it differently.
  [[nodiscard]] virtual Tensor products(const Tensor& rows, const Tensor& vector) = 0;
  [[nodiscard]] virtual bool any(const Tensor& flags) = 0;

  // For least squares: the loss is the sum over the replicas of their residuals' squares. These are
  // in float64, and each replica has other rows.

  [[nodiscard]] virtual Tensor residuals(const Tensor& parameters) = 0;
  /// With zeros for a variable that is held at a bound.
  [[nodiscard]] virtual Jacobian jacobian(const Trial& here) = 0;
  /// The same for a decomposed network.
  [[nodiscard]] virtual SparseJacobian sparse_jacobian(const Trial& here) = 0;
  /// Over the replicas, in place.
  virtual void sum(const Tensor& values) = 0;
  /// The rows of one replica after another.
  [[nodiscard]] virtual Tensor gather(const Tensor& by_row) = 0;
  [[nodiscard]] virtual Jacobian gather(const Jacobian& own) = 0;
  /// Local. Deals numbered tasks out to the replicas.
  [[nodiscard]] virtual bool is_mine(std::int64_t task) const = 0;

  [[nodiscard]] double dot(const Tensor& a, const Tensor& b) {
    return agreed(products(a.to(at::kDouble).unsqueeze(0), b.to(at::kDouble)).item<double>());
  }
};

/// The base of an objective that differs from another in a few of its calls.
class ForwardingObjective : public Objective {
 public:
  explicit ForwardingObjective(Objective& inner) : inner_(inner) {}

  Trial at(const Tensor& parameters) override { return inner_.at(parameters); }
  double agreed(double number) override { return inner_.agreed(number); }
  void agree(const Tensor& values) override { inner_.agree(values); }
  Tensor products(const Tensor& rows, const Tensor& vector) override {
    return inner_.products(rows, vector);
  }
  bool any(const Tensor& flags) override { return inner_.any(flags); }
  void sum(const Tensor& values) override { inner_.sum(values); }
  Tensor gather(const Tensor& by_row) override { return inner_.gather(by_row); }
  Jacobian gather(const Jacobian& own) override { return inner_.gather(own); }
  bool is_mine(std::int64_t task) const override { return inner_.is_mine(task); }

 protected:
  [[nodiscard]] Objective& inner() const { return inner_; }

 private:
  Objective& inner_;
};

}  // namespace pinn::detail
