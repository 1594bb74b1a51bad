// What the two engines have in common.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <pinn/derivatives/residual.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn::detail {

/// A user's residual, and what messages call it.
struct Equations {
  std::string name;
  Residual residual;
  /// How many it returns; 0 until that is known.
  int count = 0;

  /// Calls the residual and checks what it returns. Each result has shape (N, 1).
  [[nodiscard]] std::vector<Tensor> operator()(const Tensor& x, const Tensor& u) const;
};

/// The tensors are contiguous and of one precision.
struct Request {
  Tensor parameters;
  Tensor points;
  /// One for each equation.
  std::span<const double> weights;
  /// If defined, the gradient of Σ weight · residual² is added to it.
  Tensor gradient;
  /// If defined, filled with the residuals (N, equations).
  Tensor residuals;
};

/// An engine, bound to one network and one set of equations.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// The sum over the points of each equation's squared residual.
  virtual std::vector<double> evaluate(const Request& request) = 0;
};

}  // namespace pinn::detail
