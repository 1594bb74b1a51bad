#pragma once

#include <cstdint>
#include <memory>

#include <pinn/distributed/detail/device_pool.hpp>
#include <pinn/prediction/network.hpp>
#include <pinn/problem/detail/sampler.hpp>
#include <pinn/training/detail/ownership.hpp>
#include <pinn/training/options.hpp>

namespace pinn::detail {

/// One device's copy of a model: everything that outlasts a `compile`.
struct Replica {
  DeviceContext device_context;
  /// Which of how many shards it has.
  int shard = 0;
  int shards = 1;
  int threads = 1;
  PDE problem;
  std::shared_ptr<const Ownership> ownership;
  /// The territory's `held`.
  FNN fnn;
  /// With rank 0's seed, and no log on other ranks.
  ModelOptions options;
  Sampler sampler;
  /// On the device: the network's weights, then the trained variables.
  Tensor parameters;
  Context context;
  /// How many updates the parameters have had.
  std::int64_t step = 0;
  /// Whether the network was left to `solve`.
  bool may_grow = false;

  /// Views of the two parts of `parameters`.
  [[nodiscard]] Tensor weights() const;
  [[nodiscard]] Tensor variables() const;
  /// Of all variables that it knows. It waits for the device.
  [[nodiscard]] VariableValues values() const;
  /// With a copy of the weights on `device`.
  [[nodiscard]] Network network(at::Device device = at::kCPU) const;
  /// The same for these weights of the territory's `whole`.
  [[nodiscard]] Network whole_network(const Tensor& all) const;
  [[nodiscard]] LocalPoints local_points(const PointSet& set) const {
    return ownership->local_points(set, shard, shards);
  }
  /// Collective. An update leaves the copies of neighbours' networks behind, until the next loss.
  void refresh_copies() const { ownership->fetch_copies(parameters)(); }

  /// Takes another network, which is not decomposed, with its weights. The variables stay.
  void set_network(const FNN& network, const Tensor& all);
  void set_values(const VariableValues& changed) const;
  /// Makes new `parameters` and a new `context`, with these as the trained variables.
  void train(const std::vector<Variable>& chosen);
};

}  // namespace pinn::detail
