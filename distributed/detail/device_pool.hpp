#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/runtime.hpp>

namespace pinn::detail {

/// One device of this process, and its communicators to all other devices of the job.
struct DeviceContext {
  std::string id;
  at::Device device = at::kCPU;
  /// Whether the host queues work and goes on without its results, as it does for a GPU.
  bool queues = false;
  /// The communicator for tensors on the host. Its rank is the replica's number.
  std::shared_ptr<Communicator> hosts;
  /// The communicator for tensors on the device.
  std::shared_ptr<Communicator> peers;

  /// Returns a test of whether the work queued so far is done.
  [[nodiscard]] std::function<bool()> mark() const;
  /// Waits for the work queued so far, but not past the timeout for another replica's part in it.
  void synchronize() const { peers->await(mark()); }
};

/// The settings that a runtime has chosen.
struct RuntimeConfig {
  Strategy strategy = Strategy::one_device;
  std::string description;
  int threads = 1;
  /// Whether the threads of all replicas on this host outnumber its cores.
  bool crowded = false;
  double timeout = 0;
  std::shared_ptr<Communicator> ranks;
};

/// The devices of this process. The first works on the caller's thread, and each other device on a
/// thread of its own.
class DevicePool {
 public:
  using Work = std::function<void(int index)>;

  DevicePool(RuntimeConfig config, std::vector<DeviceContext> contexts);
  ~DevicePool();
  DevicePool(const DevicePool&) = delete;
  DevicePool& operator=(const DevicePool&) = delete;

  [[nodiscard]] const RuntimeConfig& config() const { return config_; }
  [[nodiscard]] const std::vector<DeviceContext>& contexts() const { return contexts_; }
  [[nodiscard]] std::vector<DeviceContext>& contexts() { return contexts_; }
  [[nodiscard]] int size() const { return static_cast<int>(contexts_.size()); }

  /// Runs `work` for all device contexts at once, each with its device current, and rethrows any
  /// exception. If `work` communicates, it must throw in all contexts or in none.
  void each(const Work& work);

 private:
  struct Helper {
    std::atomic<std::uint32_t> finished = 0;
    std::exception_ptr failure;
    std::thread thread;
  };

  [[nodiscard]] std::exception_ptr run(const Work& work, int index) const;
  void serve(int index);

  RuntimeConfig config_;
  std::vector<DeviceContext> contexts_;
  /// The threads that serve the contexts from 1 on.
  std::vector<Helper> helpers_;
  std::atomic<bool> busy_ = false;
  /// The work of the current round. Null tells the helper threads to end.
  const Work* work_ = nullptr;
  std::atomic<std::uint32_t> round_ = 0;
};

}  // namespace pinn::detail
