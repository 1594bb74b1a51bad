#pragma once

#include <memory>
#include <span>
#include <vector>

#include <pinn/derivatives/detail/evaluator.hpp>

namespace pinn::detail {

/// Computes one term's individual residuals and their Jacobian with respect to the parameters, on
/// the device of its arguments. Both are ordered equation after equation, and scaled by the square
/// root of the equation's weight, so that the squared residuals sum to the loss.
class Linearizer {
 public:
  explicit Linearizer(std::unique_ptr<Evaluator> evaluator) : evaluator_(std::move(evaluator)) {}

  /// Makes the next evaluation record the user's functions again; after that they are assumed not
  /// to change. No callback runs within a step, so a step need record them only once.
  void expect_changes() { is_recorded_ = false; }

  /// Returns the residuals, in float64.
  [[nodiscard]] Tensor residuals(const Tensor& parameters, const Tensor& rows,
                                 std::span<const double> weights);
  [[nodiscard]] Jacobian jacobian(const Tensor& parameters, const Tensor& rows,
                                  std::span<const double> weights);
  /// The Jacobian times each of some `directions` in float64, in the shape (directions, residuals).
  [[nodiscard]] Tensor derivatives_along(const std::vector<Tensor>& directions,
                                         const Tensor& parameters, const Tensor& rows,
                                         std::span<const double> weights);
  /// The squared norms of the Jacobian's rows, in the shape (equations, rows).
  [[nodiscard]] Tensor squared_gradients(const Tensor& parameters, const Tensor& rows,
                                         std::span<const double> weights);

 private:
  [[nodiscard]] Request request_for(const Tensor& parameters, const Tensor& rows,
                                    std::span<const double> weights) const;

  std::unique_ptr<Evaluator> evaluator_;
  bool is_recorded_ = false;
};

}  // namespace pinn::detail
