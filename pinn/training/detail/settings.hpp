// The settings that replicas must agree on, as must a resumed run and its checkpoint, as lines of
// "name: value". Checkpoints keep these lines, so a released name and the spelling of its value
// must not change.
#pragma once

#include <optional>
#include <string>

#include <pinn/training/detail/loss.hpp>

namespace pinn::detail {

[[nodiscard]] std::string settings_of(const Replica& replica);
[[nodiscard]] std::string settings_of(const Loss& loss, const std::vector<std::string>& metrics,
                                      const std::vector<Variable>& variables);

/// Describes the first setting that differs, such as "it has seed: 1, but this one has 2". A
/// setting that only one side has came with another release, and does not count.
[[nodiscard]] std::optional<std::string> difference_between(const std::string& saved,
                                                            const std::string& present);

}  // namespace pinn::detail
