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
  /// On the device.
  Tensor parameters;
  /// How many updates the parameters have had.
  std::int64_t step = 0;

  /// With a copy of the parameters on `device`.
  [[nodiscard]] Network network(at::Device device = at::kCPU) const {
    member.synchronize();
    return {fnn, parameters.to(device), problem.geometry().dim()};
  }
};

}  // namespace pinn::detail
