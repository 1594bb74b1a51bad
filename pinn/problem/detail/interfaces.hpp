#pragma once

#include <pinn/geometry/partition.hpp>
#include <pinn/problem/pde.hpp>

namespace pinn::detail {

/// With the conditions that `Interfaces` describes, if the partition has faces and does not
/// overlap.
[[nodiscard]] PDE with_interfaces(const PDE& problem, const Partition& partition,
                                  Precision precision);

}  // namespace pinn::detail
