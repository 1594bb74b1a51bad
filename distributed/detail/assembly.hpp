#pragma once

#include <memory>

#include <pinn/distributed/detail/team.hpp>

namespace pinn::detail {

/// Collective. Joins the ranks, chooses the devices and links them.
[[nodiscard]] std::shared_ptr<Team> assemble(const RuntimeOptions& wishes);

}  // namespace pinn::detail
