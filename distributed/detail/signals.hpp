#pragma once

#include <array>
#include <csignal>
#include <string_view>

namespace pinn::detail {

/// While a watch exists, SIGTERM, SIGINT and SIGUSR1 are recorded and do not end the process,
/// though a second SIGINT does. The destructor raises again a signal that `take` never returned.
class SignalWatch {
 public:
  SignalWatch();
  ~SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;

  /// The last signal that came, or 0.
  [[nodiscard]] int take();

  [[nodiscard]] static std::string_view name_of(int signal);

 private:
  std::array<struct sigaction, 3> earlier_{};
  bool taken_ = false;
};

}  // namespace pinn::detail
