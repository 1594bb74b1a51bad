#pragma once

#include <string>
#include <vector>

#include <pinn/training/detail/loss.hpp>

namespace pinn::detail {

/// What is legal in a compiled problem, but probably a mistake.
[[nodiscard]] std::vector<std::string> warnings_of(const Replica& replica, const Loss& loss);

}  // namespace pinn::detail
