#include <algorithm>
#include <stdexcept>
#include <utility>

#include <ATen/Parallel.h>
#include <c10/core/DeviceGuard.h>
#include <fmt/format.h>

#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/gpu.hpp>
#include <pinn/distributed/detail/team.hpp>
#include <pinn/distributed/detail/waiting.hpp>

namespace pinn::detail {
namespace {

/// Waking a thread costs more than the gap between two steps, so a helper stays awake this long.
constexpr double alert_seconds = 1e-3;

}  // namespace

std::function<bool()> Member::mark() const {
  if (device.is_cpu()) return [] { return true; };
  const c10::DeviceGuard current(device);
  return mark_queue();
}

Team::Team(Charter charter, std::vector<Member> members)
    : charter_(std::move(charter)), members_(std::move(members)), helpers_(members_.size() - 1) {
  for (int member = 1; member < size(); ++member) {
    helpers_[member - 1].thread = std::thread([this, member] { serve(member); });
  }
}

Team::~Team() {
  work_ = nullptr;
  ++round_;
  round_.notify_all();
  for (Helper& helper : helpers_) helper.thread.join();
}

std::exception_ptr Team::run(const Work& work, int member) const {
  return attempt([&] {
    const c10::DeviceGuard current(members_[member].device);
    work(member);
  });
}

void Team::serve(int member) {
  at::init_num_threads();
  Helper& helper = helpers_[member - 1];
  for (std::uint32_t done = 0;; helper.finished = ++done) {
    if (!wait_until([&] { return round_ != done; }, alert_seconds)) round_.wait(done);
    if (work_ == nullptr) return;
    helper.failure = run(*work_, member);
  }
}

void Team::each(const Work& work) {
  if (!helpers_.empty()) {
    if (busy_.exchange(true)) {
      throw std::logic_error("a mirrored runtime serves one call at a time, and is busy");
    }
    work_ = &work;
    ++round_;
    round_.notify_all();
  }
  std::exception_ptr failure = run(work, 0);
  for (int member = 1; member < size(); ++member) {
    const Helper& helper = helpers_[member - 1];
    if (!wait_until([&] { return helper.finished == round_; }, charter_.timeout)) {
      give_up("replica 0", fmt::format("replica {}", member), charter_.timeout);
    }
    if (helper.failure && (!failure || is_relayed(failure))) failure = helper.failure;
  }
  busy_ = false;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace pinn::detail
