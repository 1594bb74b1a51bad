#pragma once

#include <array>
#include <csignal>
#include <string_view>

namespace pinn::detail {

/// While one lives, SIGTERM, SIGINT and SIGUSR1 are noted, and do not end the process. A second
/// SIGINT does. A signal that was never taken is raised again afterwards.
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
