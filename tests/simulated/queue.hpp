// The queue of each simulated GPU. Work runs as soon as it is queued, but what the host would see
// of it comes only with a wait, so a wait that is missing shows.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace simulated {

using Work = std::function<void()>;

/// Counts of operations since the process began, over all devices.
struct Counts {
  /// The launches of kernels, copies and collectives, outside graphs.
  std::int64_t launches = 0;
  /// The blocks of threads that have run, in graphs too.
  std::int64_t blocks = 0;
  /// The times that the host has blocked until a queue was empty.
  std::int64_t waits = 0;
  std::int64_t copies_to_host = 0;
  std::int64_t copies_from_host = 0;
  /// The bytes of all copies between the host and a device.
  std::int64_t bytes_copied = 0;
  std::int64_t captures = 0;
  std::int64_t replays = 0;
};

[[nodiscard]] Counts counts();
void count(std::int64_t Counts::* what, std::int64_t amount = 1);

/// Runs `work`, or adds it to the graph that this thread is capturing.
void launch(int device, Work work);
/// `ending` runs once the host knows that all work so far is done.
void when_done(int device, Work ending);
/// The work so far may never end, as it needs other replicas. Only `mark` can wait for such work.
void note_collective(int device);

/// Blocks until the device's work is done. `what` names the operation that waits.
void wait(int device, std::string_view what);
/// A test of whether the work so far is done, which it is not when first asked.
[[nodiscard]] std::function<bool()> mark(int device);

/// Records what `work` launches on the current device, and returns what launches that again.
[[nodiscard]] Work capture(const Work& work);
[[nodiscard]] bool is_capturing();
[[nodiscard]] bool is_replaying();

}  // namespace simulated
