// Waiting for other ranks or threads, with a timeout.
#pragma once

#include <chrono>
#include <limits>
#include <string>
#include <string_view>
#include <thread>

namespace pinn::detail {

inline constexpr double forever = std::numeric_limits<double>::infinity();

/// Seconds on a clock that all processes of a host share.
[[nodiscard]] double now();

/// Polls until `done`, and says whether that was within `seconds`. It lets other work run
/// meanwhile, since replicas may share a core.
template <class Done>
bool wait_until(const Done& done, double seconds) {
  for (const double start = now(); !done();) {
    const double waited = now() - start;
    if (waited > seconds) return false;
    if (waited < 0.1) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
  return true;
}

/// Prints `why` and exits without unwinding, which would wait for the other ranks again.
[[noreturn]] void end_job(const char* why) noexcept;
/// Ends the job because `who` has waited `seconds` for `whom`.
[[noreturn]] void give_up(std::string_view who, std::string_view whom, double seconds);

/// Ends the job unless it is destroyed within `seconds`. It guards blocking calls that cannot be
/// polled.
class Watchdog {
 public:
  Watchdog(std::string who, std::string whom, double seconds);

 private:
  std::jthread thread_;
};

}  // namespace pinn::detail
