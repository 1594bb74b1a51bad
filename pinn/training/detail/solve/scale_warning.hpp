#pragma once

#include <optional>
#include <string>

#include <pinn/training/detail/worker.hpp>

namespace pinn::detail {

/// Collective. Why `train`, which scales nothing, will probably fail on a new network, if the
/// inputs or the first `losses` are far from the size 1.
[[nodiscard]] std::optional<std::string> scale_warning(Worker& worker,
                                                       const std::vector<double>& losses);

}  // namespace pinn::detail
