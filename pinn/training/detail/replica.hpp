#pragma once

#include <cstdint>

#include <pinn/distributed/detail/team.hpp>
#include <pinn/nn/network.hpp>
#include <pinn/problem/detail/sampler.hpp>
#include <pinn/training/options.hpp>

namespace pinn::detail {

/// One device's copy of a model: everything that outlasts a `compile`.
struct Replica {
  Member member;
  /// Which of how many shards it has.
  int shard = 0;
  int shards = 1;
  int threads = 1;
  PDE problem;
  FNN fnn;
  /// With rank 0's seed, and no log on other ranks.
  ModelOptions options;
  Sampler sampler;
  /// On the device: the network's weights, then the trained variables.
  Tensor parameters;
  Context context;
  /// How many updates the parameters have had.
  std::int64_t step = 0;

  /// Views of the two parts of `parameters`.
  [[nodiscard]] Tensor weights() const;
  [[nodiscard]] Tensor variables() const;
  /// Of all variables that it knows. It waits for the device.
  [[nodiscard]] VariableValues values() const;
  /// With a copy of the weights on `device`.
  [[nodiscard]] Network network(at::Device device = at::kCPU) const;

  void set_values(const VariableValues& changed) const;
  /// Makes new `parameters` and a new `context`, with these as the trained variables.
  void train(const std::vector<Variable>& chosen);
};

}  // namespace pinn::detail
