// The layout of the workspace in which one thread takes a tile of points through the network and
// back.
#pragma once

#include <cstddef>
#include <vector>

#include <pinn/derivatives/detail/symbolic/plan.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// Where the gradient of a block's weights is summed, a row for each neuron. A row starts with
/// `packed` vectors that have an input in each lane. Each input after those has a vector of its
/// own, with a point in each lane: that needs no transposing and wastes no lane, but takes more
/// memory.
struct WeightSums {
  std::ptrdiff_t offset = 0;
  std::ptrdiff_t packed = 0;
  std::ptrdiff_t by_lane = 0;

  [[nodiscard]] std::ptrdiff_t columns() const { return packed + by_lane; }
};

/// Offsets into the workspace, in vectors. A matrix of jets has a row for each neuron.
struct LayerLayout {
  /// The jets that enter the layer, which the backward pass replaces with their adjoints.
  std::ptrdiff_t inputs = 0;
  /// The jets z of the layer's outputs, which the activation f replaces with the jets of f'(z).
  std::ptrdiff_t outputs = 0;
  /// The jets of f(z), which the backward pass replaces with the adjoints of the layer's outputs.
  /// Without a junction this is the next layer's `inputs`, and for the last layer its `outputs`.
  std::ptrdiff_t activated = 0;
  std::vector<WeightSums> weight_sums;
  /// The running sums of the biases' gradient, one vector for each bias.
  std::ptrdiff_t bias_sums = 0;
};

/// The layout of one thread's workspace. Sizes and offsets are in SIMD vectors.
struct Layout {
  /// The number of vectors in one channel of one neuron in a full tile.
  std::ptrdiff_t tile_width = 0;
  std::ptrdiff_t row_stride = 0;
  std::vector<LayerLayout> layers;
  std::ptrdiff_t coordinates = 0;
  std::ptrdiff_t program_values = 0;
  std::ptrdiff_t transposed = 0;
  /// The adjoints of the encoders, accumulated over the gates.
  std::ptrdiff_t encoder_sums = 0;
  std::ptrdiff_t gradient_of_share = 0;
  /// A factorised network's weights, multiplied out, as scalars in the order of the parameters.
  std::ptrdiff_t weights = 0;
  /// The running sums come first and end here.
  std::ptrdiff_t sums_end = 0;
  std::ptrdiff_t size = 0;
};

struct VectorShape {
  int lanes = 0;
  int bytes = 0;
};

[[nodiscard]] Layout lay_out(const Architecture& network, const Plan& plan, int dim,
                             VectorShape vector);

}  // namespace pinn::detail
