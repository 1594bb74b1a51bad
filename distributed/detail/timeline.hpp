// Where a replica's time goes, while it is profiled.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace pinn::detail {

enum class Phase : std::uint8_t {
  sampling,
  recording,
  forward,
  backward,
  waiting,
  allreduce,
  update,
  copies
};

inline constexpr std::array<std::string_view, 8> phase_names{
    "sampling", "recording", "forward", "backward", "waiting", "allreduce", "update", "copies"};

class Timeline {
 public:
  struct Event {
    Phase phase;
    /// The start time, on the clock of `now`.
    double start;
    double seconds;
  };

  /// A guard under which `timed` on this thread records into `timeline`, unless that is null.
  class Use {
   public:
    explicit Use(Timeline* timeline);
    ~Use();
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

   private:
    Timeline* outer_;
  };

  /// `synchronize` waits for the work that the device has been given.
  explicit Timeline(std::function<void()> synchronize);

  /// Returns the timeline in use on this thread, or null.
  [[nodiscard]] static Timeline* current();

  void time(Phase phase, const std::function<void()>& work);
  /// Moves a `fraction` of the last event's time to `phase`, for two phases that ran interleaved.
  void split_last(Phase phase, double fraction);

  /// The seconds spent in each phase, excluding other phases nested within it.
  [[nodiscard]] const std::array<double, phase_names.size()>& totals() const { return totals_; }
  /// The first 5,000 events.
  [[nodiscard]] const std::vector<Event>& events() const { return events_; }

 private:
  void add(const Event& event);

  std::function<void()> synchronize_;
  std::array<double, phase_names.size()> totals_{};
  std::vector<Event> events_;
  Event last_{};
};

/// Runs `work`, as a part of `phase` if this thread is being profiled.
template <class Work>
void timed(Phase phase, const Work& work) {
  if (Timeline* timeline = Timeline::current()) return timeline->time(phase, std::cref(work));
  work();
}

}  // namespace pinn::detail
