#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <pinn/detail/support/random.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// Weights have mean 0 and variance 1 / (per_input · inputs + per_output · outputs).
struct Initializer {
  double per_input = 0;
  double per_output = 0;
  bool normal = false;
};

[[nodiscard]] Initializer initializer_named(std::string_view name);

[[nodiscard]] double standard_normal(RandomKey key);

/// Returns the initial flat parameters, which depend only on the arguments, not on any global
/// generator.
[[nodiscard]] std::vector<double> initial_values(const Architecture& network,
                                                 Initializer initializer, Factorization factors,
                                                 RandomKey key);

}  // namespace pinn::detail
