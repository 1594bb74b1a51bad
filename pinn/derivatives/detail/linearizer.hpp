#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <pinn/derivatives/detail/evaluator.hpp>
#include <pinn/derivatives/detail/jacobian.hpp>
#include <pinn/derivatives/detail/patches/strips.hpp>

namespace pinn::detail {

/// Computes one term's individual residuals and their Jacobian with respect to the parameters, on
/// the host. Both are ordered equation after equation, and scaled by the square root of the
/// equation's weight, so that the squared residuals sum to the loss.
class Linearizer {
 public:
  struct Form {
    /// The number of points in a row, whose residuals are summed.
    std::int64_t group = 1;
    bool on_taylor = false;
    bool pointwise = false;
    int threads = 1;
  };

  Linearizer(FNN fnn, Equations equations, Form form);

  /// Makes the next evaluation record the user's functions again; after that they are assumed not
  /// to change. No callback runs within a step, so a step need record them only once.
  void expect_changes() { is_recorded_ = false; }

  [[nodiscard]] Tensor residuals(const Tensor& parameters, const Tensor& rows,
                                 std::span<const double> weights);
  /// Returns the Jacobian of `residuals`. The autograd engine takes a backward pass for each row.
  [[nodiscard]] Jacobian jacobian(const Tensor& parameters, const Tensor& rows,
                                  std::span<const double> weights);
  /// Returns the Jacobian for a decomposed network, which must be on the taylor engine.
  [[nodiscard]] SparseJacobian sparse_jacobian(const Tensor& parameters, const Tensor& rows,
                                               std::span<const double> weights);
  /// The Jacobian times each of some `directions` in float64, in the shape (directions, residuals).
  [[nodiscard]] Tensor derivatives_along(const std::vector<Tensor>& directions,
                                         const Tensor& parameters, const Tensor& rows,
                                         std::span<const double> weights);
  /// The squared norms of the Jacobian's rows, in the shape (equations, rows).
  [[nodiscard]] Tensor squared_gradients(const Tensor& parameters, const Tensor& rows,
                                         std::span<const double> weights);

 private:
  /// The residuals (equations, rows), with their graph.
  [[nodiscard]] Tensor on_autograd(const Tensor& parameters, const Tensor& rows,
                                   std::span<const double> weights) const;
  [[nodiscard]] Jacobian by_autograd(const Tensor& parameters, const Tensor& rows,
                                     std::span<const double> weights) const;

  FNN fnn_;
  Equations equations_;
  Form form_;
  std::unique_ptr<Evaluator> evaluator_;
  bool is_recorded_ = false;
};

}  // namespace pinn::detail
