// For the tests that run as a job: under mpiexec, mirrored by PINN_DEVICES, or on GPUs.
#pragma once

#include <cstdlib>
#include <filesystem>

#include <gtest/gtest.h>
#include <unistd.h>

#include <pinn/distributed/detail/agreement.hpp>

#include "support/problems.hpp"

namespace pinn::test {

/// With PINN_TEST_QUEUES set, CPUs take the path of a GPU.
inline std::shared_ptr<detail::DevicePool> new_pool() {
  auto pool = detail::assemble({.threads = 1});
  if (std::getenv("PINN_TEST_QUEUES") != nullptr) queue_work(*pool);
  return pool;
}

inline Runtime world() { return Runtime(new_pool()); }

inline bool is_last_rank(const Runtime& runtime) { return runtime.rank() == runtime.ranks() - 1; }

/// A new folder that all ranks share, for as long as it lives.
class SharedFolder {
 public:
  explicit SharedFolder(const Runtime& runtime)
      : ranks_(runtime.communicator()),
        path_(testing::TempDir() +
              detail::from_rank_0(ranks_, "pinn-" + std::to_string(getpid()))) {}
  ~SharedFolder() {
    detail::barrier(ranks_);
    std::error_code ignored;
    if (ranks_.rank() == 0) std::filesystem::remove_all(path_, ignored);
  }
  SharedFolder(const SharedFolder&) = delete;
  SharedFolder& operator=(const SharedFolder&) = delete;

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return path_ / name;
  }

 private:
  detail::Communicator& ranks_;
  std::filesystem::path path_;
};

}  // namespace pinn::test
