#pragma once

#include <functional>
#include <memory>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/distributed/detail/signals.hpp>

namespace pinn::detail {

/// The time limit of `solve`, as all ranks agree on it. Times are in seconds, on the clock of
/// `now`.
class Deadline {
 public:
  Deadline(Communicator& ranks, double start, double limit);

  /// Makes `allows` call `leave` on all ranks once any has had a signal. The argument of `leave` is
  /// this rank's signal, or 0.
  void on_signal(std::function<void(int signal)> leave);

  /// Collective. Whether `seconds` more would leave time for the closing report.
  [[nodiscard]] bool allows(double seconds);
  [[nodiscard]] bool allows_step() { return allows(step_time()); }
  /// Collective. Whether less than this share of the limit would be used after another step.
  [[nodiscard]] bool is_before(double share);

  /// A lap is the time since the last call of one of these three.
  void start_lap();
  void end_lap_of_step();
  void end_lap_of_evaluation();
  /// Sets the time that an estimate of the error takes. A measured time is left out of the present
  /// lap.
  void note_estimate(double seconds, bool is_measured);

  /// The time of the longest recent step. An earlier time counts 10% less with each later step.
  [[nodiscard]] double step_time() const { return step_; }
  [[nodiscard]] double estimate_time() const { return estimate_; }
  [[nodiscard]] double elapsed() const;

 private:
  Communicator& ranks_;
  double start_;
  double limit_;
  std::unique_ptr<SignalWatch> signals_;
  std::function<void(int)> leave_;
  double lap_began_;
  double step_ = 0;
  double estimate_ = 0;
  double evaluation_ = 0;
};

}  // namespace pinn::detail
