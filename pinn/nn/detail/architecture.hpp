#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <pinn/nn/wiring.hpp>

namespace pinn::detail {

enum class Activation : std::uint8_t { sin, tanh, sigmoid, swish, gelu, elu, relu };

[[nodiscard]] Activation activation_named(std::string_view name);
[[nodiscard]] std::string_view name_of(Activation activation);
[[nodiscard]] Wiring wiring_named(std::string_view name);
[[nodiscard]] std::string_view name_of(Wiring wiring);

/// A row-major matrix of `outputs` by `inputs`, which starts at `weights` among the flat parameters
/// and maps a contiguous range of its layer's inputs to a contiguous range of its outputs.
struct Block {
  std::ptrdiff_t first_input = 0;
  std::ptrdiff_t inputs = 0;
  std::ptrdiff_t first_output = 0;
  std::ptrdiff_t outputs = 0;
  std::ptrdiff_t weights = 0;
};

/// What comes between a hidden layer's activation and the next layer, as `Wiring` describes.
enum class Junction : std::uint8_t { direct, gate, skip };

/// One affine map, with a block for each branch. In a network with gates, the first layer has three
/// blocks of one size: its own, and those of the encoders U and V.
struct Layer {
  std::ptrdiff_t inputs = 0;
  std::ptrdiff_t outputs = 0;
  std::vector<Block> blocks;
  Junction junction = Junction::direct;
  /// The layer at whose inputs this layer's skip starts.
  std::ptrdiff_t skip_start = 0;
  /// The later layer whose skip starts at the result of this layer's skip, or 0 if there is none.
  std::ptrdiff_t next_skip = 0;
  // Offsets into the parameters: of the biases (one for each output), of the scales (one for each
  // output, if the network is factorised), and of the α of a skip.
  std::ptrdiff_t biases = 0;
  std::ptrdiff_t scales = 0;
  std::ptrdiff_t share = 0;
};

/// A fully connected network. The activation follows every layer but the last.
struct Architecture {
  std::vector<Layer> layers;
  Activation activation = Activation::tanh;
  bool is_factorized = false;
  /// The width of each encoder and each gated layer; 0 if there are none.
  std::ptrdiff_t gate_width = 0;
  std::ptrdiff_t parameters = 0;
};

/// `widths[l]` lists the widths of the branches of layer l. Throws if they do not suit the
/// `wiring`.
[[nodiscard]] Architecture architecture_of(const std::vector<std::vector<int>>& widths,
                                           std::string_view activation, Wiring wiring,
                                           bool is_factorized);

}  // namespace pinn::detail
