#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <pinn/nn/normalization.hpp>
#include <pinn/tensor.hpp>

namespace pinn {

/// Code around a network. Each works on a point at a time; an empty one changes nothing.
struct Transforms {
  /// Turns points (N, dim) into the first layer's inputs.
  Field input;
  /// Turns the points and the last layer's outputs into the solution, as a hard constraint does.
  std::function<Tensor(const Tensor& x, const Tensor& y)> output;
};

struct FNNOptions {
  /// "Glorot", "He" or "LeCun", then " uniform" or " normal". Biases start at zero.
  std::string initializer = "Glorot uniform";
  Transforms transforms;
  /// Comes after the input transform. It is data, so a saved model has it.
  Normalization normalization;
};

/// Describes a fully connected network. A `Model` gives it weights.
class FNN {
 public:
  /// `layers` counts neurons, from the inputs to the outputs: at most 1,000 layers and 2^30
  /// weights. `activation` is "sin", "tanh", "sigmoid", "swish" (or "silu"), "gelu", "elu" or
  /// "relu".
  FNN(std::vector<int> layers, std::string_view activation, FNNOptions options = {});

  [[nodiscard]] const std::vector<int>& layers() const { return layers_; }
  [[nodiscard]] const std::string& activation() const { return activation_; }
  [[nodiscard]] const std::string& initializer() const { return options_.initializer; }
  [[nodiscard]] const Transforms& transforms() const { return options_.transforms; }
  [[nodiscard]] const Normalization& normalization() const { return options_.normalization; }

 private:
  std::vector<int> layers_;
  std::string activation_;
  FNNOptions options_;
};

}  // namespace pinn
