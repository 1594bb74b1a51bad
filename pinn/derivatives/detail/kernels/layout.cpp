#include <algorithm>
#include <utility>

#include <pinn/derivatives/detail/kernels/layout.hpp>

namespace pinn::detail {
namespace {

using Index = std::ptrdiff_t;

// These limits were set by measurement, for a level-2 cache of 512 KiB or more. The step time is
// flat around them.
constexpr Index tile_bytes = 256 << 10;
constexpr Index widest_tile = 4;
constexpr Index lane_sums_bytes = 64 << 10;

Index round_up(Index size, Index multiple) { return (size + multiple - 1) / multiple * multiple; }

Index tile_width(const Architecture& network, int channels, VectorShape vector) {
  Index neurons = 0;
  for (const Layer& layer : network.layers) neurons += layer.inputs + layer.outputs;
  return std::clamp<Index>(tile_bytes / (neurons * channels * vector.bytes), 1, widest_tile);
}

WeightSums sums_for(const Block& block, VectorShape vector) {
  if (block.inputs * block.outputs * vector.bytes <= lane_sums_bytes) {
    return {.by_lane = block.inputs};
  }
  const Index rest = block.inputs % vector.lanes;
  if (2 * rest <= vector.lanes) return {.packed = block.inputs / vector.lanes, .by_lane = rest};
  return {.packed = block.inputs / vector.lanes + 1};
}

}  // namespace

Layout lay_out(const Architecture& network, const Plan& plan, int dim, VectorShape vector) {
  const int channels = plan.channels.count();
  Layout layout{.tile_width = tile_width(network, channels, vector)};
  const Index columns = channels * layout.tile_width;
  // An odd stride spreads a column of the matrix over all sets of the cache.
  layout.row_stride = layout.tile_width > 1 ? columns | 1 : columns;
  const auto take = [&](Index size) { return std::exchange(layout.size, layout.size + size); };

  Index widest = 0;
  for (const Layer& layer : network.layers) {
    LayerLayout& place = layout.layers.emplace_back();
    for (const Block& block : layer.blocks) {
      WeightSums& sums = place.weight_sums.emplace_back(sums_for(block, vector));
      sums.offset = take(block.outputs * sums.columns());
    }
    place.bias_sums = take(layer.outputs);
    widest = std::max(widest, round_up(layer.inputs, vector.lanes));
  }
  layout.encoder_sums = take(2 * network.gate_width * layout.row_stride);
  layout.sums_end = layout.size;

  for (std::size_t l = 0; l < network.layers.size(); ++l) {
    const Layer& layer = network.layers[l];
    // Inputs are transposed in whole squares, which may reach past the last row.
    LayerLayout& place = layout.layers[l];
    place.inputs = take((layer.inputs + vector.lanes - 1) * layout.row_stride);
    place.activated = place.outputs = take(layer.outputs * layout.row_stride);
    if (layer.junction != Junction::direct) {
      place.activated = take(layer.outputs * layout.row_stride);
    }
    if (l > 0 && network.layers[l - 1].junction == Junction::direct) {
      layout.layers[l - 1].activated = place.inputs;
    }
  }
  layout.gradient_of_share = take(layout.tile_width);
  if (network.is_factorized) layout.weights = take(network.parameters / vector.lanes + 1);
  const Index steps = std::max(std::ssize(plan.inputs.steps), std::ssize(plan.residuals.steps));
  layout.coordinates = take(dim * layout.tile_width);
  layout.program_values = take(steps * layout.tile_width);
  layout.transposed = take(widest * columns);
  return layout;
}

}  // namespace pinn::detail
