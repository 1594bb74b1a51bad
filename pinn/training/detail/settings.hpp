// What replicas must agree on, and a resumed run with its checkpoint, as lines of "name: value".
// Checkpoints keep these lines, so a released name and the spelling of its value must not change.
#pragma once

#include <optional>
#include <string>

#include <pinn/training/detail/loss.hpp>

namespace pinn::detail {

[[nodiscard]] std::string settings_of(const Replica& replica);
[[nodiscard]] std::string settings_of(const Loss& loss, const std::vector<std::string>& metrics,
                                      const std::vector<Variable>& variables);

/// How the first setting that differs does, such as "it has seed: 1, but this one has 2". One that
/// only one side has came with another release, and is no difference.
[[nodiscard]] std::optional<std::string> difference_between(const std::string& saved,
                                                            const std::string& present);

}  // namespace pinn::detail
