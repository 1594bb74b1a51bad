#pragma once

#include <memory>

#include <pinn/distributed/detail/device_pool.hpp>

namespace pinn::detail {

/// Collective. Joins the ranks, chooses the devices and links them.
[[nodiscard]] std::shared_ptr<DevicePool> assemble(const RuntimeOptions& wishes);

}  // namespace pinn::detail
