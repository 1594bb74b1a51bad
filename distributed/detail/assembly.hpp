#pragma once

#include <memory>

#include <pinn/distributed/detail/device_pool.hpp>

namespace pinn::detail {

/// Joins the ranks, chooses the devices and creates their communicators. All ranks must call it.
[[nodiscard]] std::shared_ptr<DevicePool> assemble(const RuntimeOptions& wishes);

}  // namespace pinn::detail
