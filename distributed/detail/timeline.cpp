#include <numeric>
#include <utility>

#include <pinn/distributed/detail/timeline.hpp>
#include <pinn/distributed/detail/waiting.hpp>

namespace pinn::detail {
namespace {

constexpr std::size_t most_events = 5000;

thread_local Timeline* in_use = nullptr;

}  // namespace

Timeline::Use::Use(Timeline* timeline) : outer_(std::exchange(in_use, timeline)) {}

Timeline::Use::~Use() { in_use = outer_; }

Timeline::Timeline(std::function<void()> synchronize) : synchronize_(std::move(synchronize)) {}

Timeline* Timeline::current() { return in_use; }

void Timeline::add(const Event& event) {
  last_ = event;
  if (events_.size() < most_events) events_.push_back(event);
}

void Timeline::time(Phase phase, const std::function<void()>& work) {
  const auto counted = [&] { return std::accumulate(totals_.begin(), totals_.end(), 0.0); };
  synchronize_();
  const double before = counted();
  const double start = now();
  work();
  synchronize_();
  const double seconds = now() - start;
  totals_[static_cast<int>(phase)] += seconds - (counted() - before);
  add({phase, start, seconds});
}

void Timeline::split_last(Phase phase, double fraction) {
  const double moved = fraction * last_.seconds;
  totals_[static_cast<int>(last_.phase)] -= moved;
  totals_[static_cast<int>(phase)] += moved;
  if (events_.back().start == last_.start) events_.back().seconds -= moved;
  add({phase, last_.start + last_.seconds - moved, moved});
}

}  // namespace pinn::detail
