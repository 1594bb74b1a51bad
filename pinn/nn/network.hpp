#pragma once

#include <functional>

#include <pinn/geometry/geometry.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn {

/// A function of the points and of the solution there, which may differentiate the solution.
using Operator = std::function<Tensor(const Tensor& x, const Tensor& u)>;

/// A network with its weights: a function that can be evaluated. It involves no other rank.
class Network {
 public:
  /// `parameters` holds, layer after layer, the weights (outputs by inputs, row-major) and then the
  /// biases, in float32 or float64; it is copied. `dim` is the number of coordinates of a point.
  Network(FNN fnn, const Tensor& parameters, int dim);

  /// The solution u at the points `x` (N, dim), or else `op(x, u)`, such as a derivative or a
  /// residual. It is in the network's precision, and on the device of `x`. The work is done on the
  /// device of the parameters, 1,024 points at a time on a CPU and 32,768 on a GPU.
  [[nodiscard]] Tensor predict(const Tensor& x, const Operator& op = {}) const;
  [[nodiscard]] Tensor predict(const Points& x, const Operator& op = {}) const;

  [[nodiscard]] const FNN& fnn() const { return fnn_; }
  /// A copy.
  [[nodiscard]] Tensor parameters() const { return parameters_.clone(); }
  [[nodiscard]] int dim() const { return dim_; }

 private:
  [[nodiscard]] Tensor predict_block(const Tensor& points, const Operator& op) const;

  FNN fnn_;
  Tensor parameters_;
  int dim_;
};

}  // namespace pinn
