#include <algorithm>
#include <cstdlib>
#include <utility>

#include <pinn/derivatives/detail/kernels/layout.hpp>

namespace pinn::detail {
namespace {

using Index = std::ptrdiff_t;

Index knob(const char* name, Index usual) {
  const char* v = std::getenv(name);
  return v ? std::atol(v) : usual;
}

Index round_up(Index size, Index multiple) { return (size + multiple - 1) / multiple * multiple; }

Index tile_width(const Architecture& network, int channels, VectorShape vector) {
  Index neurons = 0;
  for (const Layer& layer : network.layers) neurons += layer.inputs + layer.outputs;
  return knob("TILE", std::clamp<Index>(
                          knob("TB", 256) * 1024 / (neurons * channels * vector.bytes), 1, 4));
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
    place.sums_by_lane = layer.inputs * layer.outputs * vector.bytes <= knob("LANE", 64) * 1024;
    place.sum_columns =
        place.sums_by_lane ? layer.inputs : round_up(layer.inputs, vector.lanes) / vector.lanes;
    place.weight_sums = take(layer.outputs * place.sum_columns);
    place.bias_sums = take(layer.outputs);
    widest = std::max(widest, round_up(layer.inputs, vector.lanes));
  }
  layout.sums_end = layout.size;

  for (std::size_t l = 0; l < network.layers.size(); ++l) {
    const Layer& layer = network.layers[l];
    layout.layers[l].inputs = take(round_up(layer.inputs, vector.lanes) * layout.row_stride);
    layout.layers[l].outputs = take(layer.outputs * layout.row_stride);
  }
  const Index steps = std::max(std::ssize(plan.inputs.steps), std::ssize(plan.residuals.steps));
  layout.coordinates = take(dim * layout.tile_width);
  layout.program_values = take(steps * layout.tile_width);
  layout.transposed = take(widest * columns);
  return layout;
}

}  // namespace pinn::detail
