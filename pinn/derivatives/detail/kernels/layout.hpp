// Where one thread keeps a tile of points on its way through the network and back.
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
  /// The jets that enter the layer; on the way back, their adjoints.
  std::ptrdiff_t inputs = 0;
  /// The jets that leave it; once activated, those of the activation's slope.
  std::ptrdiff_t outputs = 0;
  /// What the activation gives; on the way back, the adjoints of the layer's outputs. Without a
  /// junction these are the next layer's inputs, and for the last layer its outputs.
  std::ptrdiff_t activated = 0;
  std::vector<WeightSums> weight_sums;
  /// One vector for each bias.
  std::ptrdiff_t bias_sums = 0;
};

/// Sizes and offsets are in vectors.
struct Layout {
  /// Of one channel of one neuron in a full tile.
  std::ptrdiff_t tile_width = 0;
  std::ptrdiff_t row_stride = 0;
  std::vector<LayerLayout> layers;
  std::ptrdiff_t coordinates = 0;
  std::ptrdiff_t program_values = 0;
  std::ptrdiff_t transposed = 0;
  /// The adjoints of the encoders, as the gates add to them.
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
