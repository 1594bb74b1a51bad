#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace pinn::detail {

enum class Activation : std::uint8_t { sin, tanh, sigmoid, swish, gelu, elu, relu };

[[nodiscard]] Activation activation_named(std::string_view name);
[[nodiscard]] std::string_view name_of(Activation activation);

/// A row-major matrix of `outputs` by `inputs`, which starts at `weights` among the flat parameters
/// and joins a run of its layer's inputs to a run of its outputs.
struct Block {
  std::ptrdiff_t first_input = 0;
  std::ptrdiff_t inputs = 0;
  std::ptrdiff_t first_output = 0;
  std::ptrdiff_t outputs = 0;
  std::ptrdiff_t weights = 0;
};

/// One affine map, with a block for each branch. Its biases follow its weights.
struct Layer {
  std::ptrdiff_t inputs = 0;
  std::ptrdiff_t outputs = 0;
  std::vector<Block> blocks;
  std::ptrdiff_t biases = 0;
};

/// A fully connected network. The activation follows every layer but the last.
struct Architecture {
  std::vector<Layer> layers;
  Activation activation = Activation::tanh;
  std::ptrdiff_t parameters = 0;
};

/// `widths` has those of the branches of each layer.
[[nodiscard]] Architecture architecture_of(const std::vector<std::vector<int>>& widths,
                                           std::string_view activation);

}  // namespace pinn::detail
