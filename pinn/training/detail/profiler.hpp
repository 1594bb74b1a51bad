// Turns the workers' timelines into a profile.
#pragma once

#include <cstdint>

#include <pinn/training/detail/trainer.hpp>
#include <pinn/training/profile.hpp>

namespace pinn::detail {

/// What the training loop measured itself.
struct LoopTimes {
  std::int64_t steps = 0;
  double seconds = 0;
  double startup_seconds = 0;
};

/// Seconds since this process was started, to 0.01.
[[nodiscard]] double process_age();

/// Collective. Gathers the timelines of all replicas, and judges whether more ranks would help.
[[nodiscard]] Profile profile_of(Trainer& trainer, const LoopTimes& loop);

}  // namespace pinn::detail
