#pragma once

#include <memory>

#include <pinn/distributed/detail/signals.hpp>
#include <pinn/training/detail/checkpoints.hpp>
#include <pinn/training/detail/progress.hpp>
#include <pinn/training/detail/step_times.hpp>
#include <pinn/training/detail/trainer.hpp>

namespace pinn::detail {

/// The training loop of one call of `train`. It runs once in each process, on the caller's thread.
class Run {
 public:
  /// Checks the options, and resumes if they ask for that.
  Run(Trainer& trainer, const TrainOptions& options);

  [[nodiscard]] TrainResult finish() &&;

 private:
  [[nodiscard]] std::int64_t step() const { return trainer_.lead().replica().step; }
  [[nodiscard]] std::int64_t evaluations() const {
    return trainer_.lead().evaluations() - earlier_evaluations_;
  }
  [[nodiscard]] bool is_done() const;
  [[nodiscard]] Stop reason_for(const ControlFlags& control) const;
  [[nodiscard]] bool refinement_is_due() const;
  [[nodiscard]] ControlFlags share(const ControlFlags& control);
  [[nodiscard]] ControlFlags take_steps();
  [[nodiscard]] ControlFlags call_back();
  void review();
  void warn_of_scales();

  Trainer& trainer_;
  const TrainOptions& options_;
  double start_;
  std::int64_t earlier_evaluations_;
  TrainResult result_;
  std::unique_ptr<SignalWatch> signals_;
  std::unique_ptr<Checkpointer> checkpoints_;
  std::unique_ptr<Progress> progress_;
  StepTimes step_times_;
};

}  // namespace pinn::detail
