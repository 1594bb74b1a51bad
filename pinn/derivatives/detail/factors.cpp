#include <pinn/derivatives/detail/factors.hpp>
#include <pinn/nn/detail/forward.hpp>

namespace pinn::detail {

std::int64_t factor_count(const Architecture& network, const Plan& plan) {
  std::int64_t count = plan.variables;
  for (const Layer& layer : network.layers) {
    count += plan.channels.count() * (layer.inputs + layer.outputs);
    if (layer.junction == Junction::skip) ++count;
  }
  return count;
}

Rows rows_in(const Tensor& factors, const Architecture& network, const Plan& plan,
             const Tensor& parameters) {
  std::int64_t end = factors.size(1);
  const auto take_last = [&](std::int64_t columns) {
    return factors.narrow(1, end -= columns, columns);
  };
  const auto take_jets = [&](std::int64_t neurons) {
    return take_last(plan.channels.count() * neurons).unflatten(1, {-1, neurons});
  };
  Rows rows{.count = factors.size(0)};
  for (const Layer& layer : network.layers) {
    const Tensor adjoints = take_jets(layer.outputs);
    const Tensor inputs = take_jets(layer.inputs);
    std::vector<Piece> of_scales;
    for (const Block& block : layer.blocks) {
      Piece piece{block.weights, adjoints.narrow(2, block.first_output, block.outputs),
                  inputs.narrow(2, block.first_input, block.inputs)};
      if (network.is_factorized) {
        const Tensor unscaled = piece.right.matmul(weights_of(block, parameters).t());
        of_scales.push_back({layer.scales + block.first_output, unscaled.mul_(piece.left).sum(1)});
        piece.left = piece.left.mul(scales_of(layer, block, parameters).t());
      }
      rows.pieces.push_back(piece);
    }
    rows.pieces.push_back({layer.biases, adjoints.select(1, 0)});
    rows.pieces.insert(rows.pieces.end(), of_scales.begin(), of_scales.end());
    if (layer.junction == Junction::skip) rows.pieces.push_back({layer.share, take_last(1)});
  }
  if (plan.variables > 0) rows.pieces.push_back({network.parameters, take_last(plan.variables)});
  return rows;
}

}  // namespace pinn::detail
