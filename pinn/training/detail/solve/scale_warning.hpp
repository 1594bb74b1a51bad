#pragma once

#include <optional>
#include <string>

#include <pinn/training/detail/worker.hpp>

namespace pinn::detail {

/// Collective. Returns a warning if the inputs or the first `losses` are far from the size 1, since
/// `train` scales nothing and will then probably fail on a new network.
[[nodiscard]] std::optional<std::string> scale_warning(Worker& worker,
                                                       const std::vector<double>& losses);

}  // namespace pinn::detail
