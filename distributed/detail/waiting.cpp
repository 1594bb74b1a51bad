#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include <pinn/distributed/detail/waiting.hpp>

namespace pinn::detail {

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// MPI_Abort is avoided, as the launcher may act on it before it has passed the message on. The
// launcher ends the other ranks just the same when one exits without finalising.
void end_job(const char* why) noexcept {
  std::fprintf(stderr, "pinn: %s; ending the job\n", why);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

void give_up(std::string_view who, std::string_view whom, double seconds) {
  end_job(fmt::format("{} waited {:g} s for {}, which is lost or stuck (or raise PINN_TIMEOUT)",
                      who, seconds, whom)
              .c_str());
}

Watchdog::Watchdog(std::string who, std::string whom, double seconds)
    : thread_([who = std::move(who), whom = std::move(whom), seconds](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(seconds),
                                               [] { return false; });
        if (!stop.stop_requested()) give_up(who, whom, seconds);
      }) {}

}  // namespace pinn::detail
