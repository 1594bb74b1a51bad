// One suite for every communicator. A test program instantiates it with the worlds that it has.
#pragma once

#include <functional>
#include <string>

#include <gtest/gtest.h>

#include <pinn/distributed/detail/device_pool.hpp>

namespace pinn::test {

struct World {
  std::string name;
  /// Makes this process's device pool. The `peers` of its device contexts are tested.
  std::function<std::shared_ptr<detail::DevicePool>()> make;
};

class Communicators : public testing::TestWithParam<World> {
 protected:
  /// Runs `check` on every device context at once.
  static void on_each(const std::function<void(const detail::DeviceContext&)>& check) {
    const auto pool = GetParam().make();
    pool->each([&](int i) { check(pool->contexts()[i]); });
  }
};

inline std::string world_name(const testing::TestParamInfo<World>& info) { return info.param.name; }

}  // namespace pinn::test
