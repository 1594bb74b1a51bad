// What replicas must agree on, and a resumed run with its checkpoint, as lines of "name: value".
// Checkpoints keep these lines, so a released name and the spelling of its value must not change.
#pragma once

#include <string>

#include <pinn/optim/adam.hpp>
#include <pinn/training/detail/loss.hpp>

namespace pinn::detail {

inline constexpr const char* per_replica_points = "num_domain of each replica";

[[nodiscard]] std::string settings_of(const Replica& replica);
[[nodiscard]] std::string settings_of(const Loss& loss, const std::vector<std::string>& metrics,
                                      const Adam& adam, const std::vector<Variable>& variables);

}  // namespace pinn::detail
