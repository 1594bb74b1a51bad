#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace pinn::detail {

enum class Activation : std::uint8_t { sin, tanh, sigmoid, swish, gelu, elu, relu };

[[nodiscard]] Activation activation_named(std::string_view name);
[[nodiscard]] std::string_view name_of(Activation activation);

/// One affine map, and where it lies among the flat parameters: a row-major matrix of `outputs` by
/// `inputs`, then the biases.
struct Layer {
  std::ptrdiff_t inputs = 0;
  std::ptrdiff_t outputs = 0;
  std::ptrdiff_t weights = 0;
  std::ptrdiff_t biases = 0;
};

/// A fully connected network. The activation follows every layer but the last.
struct Architecture {
  std::vector<Layer> layers;
  Activation activation = Activation::tanh;
  std::ptrdiff_t parameters = 0;
};

[[nodiscard]] Architecture architecture_of(const std::vector<int>& widths,
                                           std::string_view activation);

}  // namespace pinn::detail
