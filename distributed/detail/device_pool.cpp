#include <algorithm>
#include <stdexcept>
#include <utility>

#include <ATen/Parallel.h>
#include <c10/core/DeviceGuard.h>
#include <fmt/format.h>

#include <pinn/distributed/detail/device_pool.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/gpu.hpp>
#include <pinn/distributed/detail/waiting.hpp>

namespace pinn::detail {
namespace {

/// Waking a thread costs more than the gap between two steps, so a helper stays awake this long.
constexpr double alert_seconds = 1e-3;

}  // namespace

std::function<bool()> DeviceContext::mark() const {
  if (device.is_cpu()) return [] { return true; };
  const c10::DeviceGuard current(device);
  return mark_queue();
}

DevicePool::DevicePool(RuntimeConfig config, std::vector<DeviceContext> contexts)
    : config_(std::move(config)), contexts_(std::move(contexts)), helpers_(contexts_.size() - 1) {
  for (int index = 1; index < size(); ++index) {
    helpers_[index - 1].thread = std::thread([this, index] { serve(index); });
  }
}

DevicePool::~DevicePool() {
  work_ = nullptr;
  ++round_;
  round_.notify_all();
  for (Helper& helper : helpers_) helper.thread.join();
}

std::exception_ptr DevicePool::run(const Work& work, int index) const {
  return attempt([&] {
    const c10::DeviceGuard current(contexts_[index].device);
    work(index);
  });
}

void DevicePool::serve(int index) {
  at::init_num_threads();
  Helper& helper = helpers_[index - 1];
  for (std::uint32_t done = 0;; helper.finished = ++done) {
    if (!wait_until([&] { return round_ != done; }, alert_seconds)) round_.wait(done);
    if (work_ == nullptr) return;
    helper.failure = run(*work_, index);
  }
}

void DevicePool::each(const Work& work) {
  if (!helpers_.empty()) {
    if (busy_.exchange(true)) {
      throw std::logic_error("a mirrored runtime serves one call at a time, and is busy");
    }
    work_ = &work;
    ++round_;
    round_.notify_all();
  }
  std::exception_ptr failure = run(work, 0);
  for (int index = 1; index < size(); ++index) {
    const Helper& helper = helpers_[index - 1];
    if (!wait_until([&] { return helper.finished == round_; }, config_.timeout)) {
      give_up("replica 0", fmt::format("replica {}", index), config_.timeout);
    }
    if (helper.failure && (!failure || is_relayed(failure))) failure = helper.failure;
  }
  busy_ = false;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pinn::detail
