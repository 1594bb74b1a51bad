#include <atomic>

#include <pinn/detail/support/names.hpp>
#include <pinn/distributed/detail/signals.hpp>

namespace pinn::detail {
namespace {

constexpr Names<int, 3> watched{{{"SIGTERM", SIGTERM}, {"SIGINT", SIGINT}, {"SIGUSR1", SIGUSR1}}};

std::atomic<int> noted = 0;

extern "C" void note_signal(int signal) { noted = signal; }

}  // namespace

SignalWatch::SignalWatch() {
  for (std::size_t i = 0; i < watched.size(); ++i) {
    struct sigaction action{};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART | (watched[i].second == SIGINT ? SA_RESETHAND : 0);
    sigaction(watched[i].second, &action, &earlier_[i]);
  }
}

SignalWatch::~SignalWatch() {
  for (std::size_t i = 0; i < watched.size(); ++i) {
    sigaction(watched[i].second, &earlier_[i], nullptr);
  }
  if (const int signal = noted.exchange(0); signal != 0 && !taken_) std::raise(signal);
}

int SignalWatch::take() {
  const int signal = noted;
  taken_ = signal != 0;
  return signal;
}

std::string_view SignalWatch::name_of(int signal) { return detail::name_of(watched, signal); }

}  // namespace pinn::detail
