#include <algorithm>
#include <utility>

#include <pinn/derivatives/detail/layerwise/uploads.hpp>
#include <pinn/derivatives/detail/tiled/tile_sweep.hpp>
#include <pinn/derivatives/detail/tiled/tiled.hpp>
#include <pinn/derivatives/detail/uncovered.hpp>
#include <pinn/detail/launch.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {
namespace {

constexpr int widest_layer = 64;
/// The bounds on the points of a tile. One is made smaller than `small_tile` only to fit.
constexpr int largest_tile = 32;
constexpr int small_tile = 8;
constexpr int smallest_tile = 4;

std::vector<LayerView> views_of(const Architecture& network, Uploads& uploads) {
  std::vector<LayerView> views;
  for (int row = 0; const Layer& layer : network.layers) {
    if (layer.outputs > widest_layer || layer.junction != Junction::direct ||
        network.is_factorized) {
      throw Uncovered("has a layer that the fused kernel does not cover");
    }
    views.push_back({uploads.of(layer.blocks), static_cast<int>(layer.inputs),
                     static_cast<int>(layer.outputs), static_cast<int>(layer.biases), row});
    row += views.back().inputs + views.back().outputs;
  }
  return views;
}

/// Takes the largest tile that fits, and that leaves one for each multiprocessor.
TileLayout layout_of(const Tables& tables, const LayerView& last, Index count, GpuLimits limits) {
  TileLayout layout{.points = largest_tile,
                    .channels = tables.channels().count(),
                    .neurons = last.first_row + last.inputs + last.outputs,
                    .steps = static_cast<int>(
                        std::max(tables.inputs().steps.size(), tables.residuals().steps.size())),
                    .summands = static_cast<int>(tables.weights().numel() + tables.variables())};
  while (layout.points > small_tile && count / layout.points < limits.processors) {
    layout.points /= 2;
  }
  while (layout.size() * tables.weights().itemsize() > limits.shared_bytes) {
    if (layout.points == smallest_tile) throw Uncovered("has jets too large for shared memory");
    layout.points /= 2;
  }
  return layout;
}

}  // namespace

bool TiledEvaluator::can_keep_commands(const JointRequest& request) const {
  return commands_ && same_memory(request.parameters, memory_[0]) &&
         same_memory(request.losses, memory_[1]) && same_memory(request.gradient, memory_[2]) &&
         std::ranges::equal(request.terms, terms_, [](const auto& term, const Uploaded& kept) {
           return same_memory(term.request.points, kept.points) &&
                  (term.planning().revision() == kept.revision ||
                   kept.tables.have_room_for(term.planning().plan()));
         });
}

std::shared_ptr<const CommandList> TiledEvaluator::begin(const JointRequest& request) {
  request.record(request);
  if (can_keep_commands(request)) {
    for (auto kept = terms_.begin(); const JointRequest::Term& term : request.terms) {
      const std::int64_t revision = term.planning().revision();
      if (std::exchange(kept->revision, revision) != revision) {
        kept->tables.fill(term.planning().plan(), term.request.weights);
      }
      ++kept;
    }
    return commands_;
  }
  commands_ = nullptr;
  terms_.clear();
  for (const JointRequest::Term& term : request.terms) {
    terms_.push_back({term.request.points,
                      Tables(term.planning().plan(), term.request.weights, request.parameters),
                      term.planning().revision()});
  }
  memory_ = {request.parameters, request.losses, request.gradient};
  with_number_type(request.parameters, [&]<class T>(T) {
    commands_ = std::make_shared<CommandList>(write<T>(request));
  });
  return commands_;
}

template <class T>
CommandList TiledEvaluator::write(const JointRequest& request) const {
  const Architecture& network = request.terms.front().planning().network();
  const at::Device device = request.parameters.device();
  Uploads uploads(device);
  uploads.keep(memory_);
  const std::vector<LayerView> layers = views_of(network, uploads);

  std::vector<TermView<T>> terms;
  Index tiles = 0;
  std::size_t shared_bytes = 0;
  for (const auto& [points, tables, _] : terms_) {
    const TileLayout layout = layout_of(tables, layers.back(), points.size(0), limits_);
    const Index first_tile = tiles;
    tiles += (points.size(0) + layout.points - 1) / layout.points;
    shared_bytes = std::max(shared_bytes, layout.size() * sizeof(T));
    terms.push_back({.channels = uploads.of(tables.channels()),
                     .inputs = tables.inputs(),
                     .residuals = tables.residuals(),
                     .weights = lanes_of<T>(tables.weights()),
                     .points = {lanes_of<T>(points).data(), points.size(1)},
                     .count = points.size(0),
                     .first_equation = request.terms[terms.size()].first_equation,
                     .layout = layout,
                     .first_tile = first_tile,
                     .end_tile = tiles});
    uploads.keep(tables.memory());
    uploads.keep(points);
  }

  const auto blocks = static_cast<int>(
      std::min(tiles, Index{BlockGrid::blocks_per_processor} * limits_.processors));
  const auto columns = static_cast<int>(request.gradient.numel() + request.losses.numel());
  const Tensor sums = request.parameters.new_empty({blocks, columns});
  uploads.keep(sums);
  const SweepTiles<T> sweep{
      .network = {uploads.of(layers), network.activation, lanes_of<T>(request.parameters).data(),
                  static_cast<int>(network.parameters),
                  static_cast<int>(request.parameters.numel() - network.parameters)},
      .terms = uploads.of(terms),
      .sums = {lanes_of<T>(sums).data(), blocks, columns, columns}};
  const SumBlocks<T> sum{sweep.sums, lanes_of<T>(request.gradient),
                         lanes_of<T>(request.losses).data()};
  return {{Phase::forward, [=] { launch_blocks(uploads.device(), {blocks, shared_bytes}, sweep); }},
          {Phase::backward, [=] { launch_blocks(uploads.device(), sum.grid(), sum); }}};
}

}  // namespace pinn::detail
