#pragma once

#include <string>
#include <vector>

#include <pinn/training/detail/loss.hpp>

namespace pinn::detail {

/// Returns a warning for each thing in a compiled problem that is legal, but probably a mistake.
[[nodiscard]] std::vector<std::string> warnings_of(const Replica& replica, const Loss& loss);

}  // namespace pinn::detail
