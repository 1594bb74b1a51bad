#include <array>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include <c10/util/ScopeExit.h>

#include "memory.hpp"
#include "queue.hpp"

namespace simulated {
namespace {

struct Graph {
  int device = current_device();
  std::shared_ptr<Pool> pool = new_pool();
  std::vector<Work> nodes;
};

/// A device's queue. Its events are numbered from 1, and are done in that order.
struct Queue {
  std::int64_t last = 0;
  std::int64_t done = 0;
  std::int64_t last_collective = 0;
  std::deque<std::pair<std::int64_t, Work>> endings;

  void finish(std::int64_t event) {
    done = std::max(done, event);
    while (!endings.empty() && endings.front().first <= done) {
      const Work ending = std::move(endings.front().second);
      endings.pop_front();
      ending();
    }
  }
};

struct Machine {
  std::recursive_mutex mutex;
  std::array<Queue, most_devices> queues;
  Counts counts;
};

Machine& machine() {
  static auto& only = *new Machine;
  return only;
}

thread_local Graph* being_captured = nullptr;
thread_local bool in_replay = false;

void forbid_in_capture(std::string_view what) {
  TORCH_CHECK(!is_capturing(),
              "CUDA error: operation not permitted when stream is capturing: ", what);
}

}  // namespace

Counts counts() {
  const std::scoped_lock lock(machine().mutex);
  return machine().counts;
}

void count(std::int64_t Counts::* what, std::int64_t amount) {
  const std::scoped_lock lock(machine().mutex);
  machine().counts.*what += amount;
}

void launch(int device, Work work) {
  if (is_capturing()) {
    TORCH_CHECK(device == being_captured->device, "a capture has work for another GPU");
    being_captured->nodes.push_back(std::move(work));
    return;
  }
  count(&Counts::launches);
  work();
}

void when_done(int device, Work ending) {
  const std::scoped_lock lock(machine().mutex);
  Queue& queue = machine().queues.at(device);
  queue.endings.emplace_back(++queue.last, std::move(ending));
}

void note_collective(int device) {
  const std::scoped_lock lock(machine().mutex);
  Queue& queue = machine().queues.at(device);
  queue.last_collective = ++queue.last;
}

void wait(int device, std::string_view what) {
  forbid_in_capture(what);
  count(&Counts::waits);
  const std::scoped_lock lock(machine().mutex);
  Queue& queue = machine().queues.at(device);
  TORCH_CHECK(queue.done >= queue.last_collective, what,
              " waits behind a collective with no timeout, and would hang if a rank were lost");
  queue.finish(queue.last);
}

std::function<bool()> mark(int device) {
  forbid_in_capture("an event");
  const std::scoped_lock lock(machine().mutex);
  Queue& queue = machine().queues.at(device);
  return [&queue, event = ++queue.last, was_asked = false]() mutable {
    const std::scoped_lock held(machine().mutex);
    if (std::exchange(was_asked, true)) queue.finish(event);
    return queue.done >= event;
  };
}

Work capture(const Work& work) {
  wait(current_device(), "a capture");
  const auto graph = std::make_shared<Graph>();
  being_captured = graph.get();
  current_pool() = graph->pool;
  const auto end = c10::make_scope_exit([] {
    being_captured = nullptr;
    current_pool() = nullptr;
  });
  work();
  count(&Counts::captures);
  return [graph] {
    count(&Counts::replays);
    // A benchmark of the host's share of a step has the device do nothing.
    static const bool is_idle = std::getenv("PINN_SIMULATED_IDLE") != nullptr;
    if (is_idle) return;
    in_replay = true;
    const auto end_replay = c10::make_scope_exit([] { in_replay = false; });
    for (const Work& node : graph->nodes) node();
  };
}

bool is_capturing() { return being_captured != nullptr; }

bool is_replaying() { return in_replay; }

}  // namespace simulated
