#pragma once

#include <cstdint>

#include <pinn/distributed/runtime.hpp>
#include <pinn/nn/fnn.hpp>
#include <pinn/problem/detail/sampler.hpp>
#include <pinn/training/options.hpp>

namespace pinn::detail {

/// One rank's copy of a model: everything that outlasts a `compile`.
struct Replica {
  Runtime runtime;
  PDE problem;
  FNN fnn;
  /// With rank 0's seed, and no log on other ranks.
  ModelOptions options;
  Sampler sampler;
  Tensor parameters;
  /// How many updates the parameters have had.
  std::int64_t step = 0;
};

}  // namespace pinn::detail
