#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <pinn/distributed/detail/signals.hpp>
#include <pinn/training/detail/checkpoints.hpp>
#include <pinn/training/detail/solve/diagnosis.hpp>
#include <pinn/training/detail/solve/tuner.hpp>

namespace pinn::detail {

/// One call of `solve`. It runs once in each process, and decides only by numbers that all share.
class Solver {
 public:
  /// `start` is when the call began, on the clock of `now`.
  Solver(Model& model, const SolveOptions& options, double start);

  [[nodiscard]] SolveResult solve() &&;

 private:
  /// A candidate for each of this rank's replicas.
  using Snapshot = std::vector<Tuner::Candidate>;

  /// What is known of the gains since an optimiser started.
  struct Gains {
    std::int64_t first_step = 0;
    /// The best candidate at each look so far, without its parameters.
    Snapshot looks;
    std::int64_t next_rescale = 0;
    std::optional<Stop> verdict;
    bool wants_growth = false;
  };

  template <class Work>
  auto each(const Work& work);
  [[nodiscard]] const Tuner& lead() const { return *tuners_.front(); }
  [[nodiscard]] double loss_of(const Snapshot& snapshot) const;
  [[nodiscard]] Snapshot present();
  void take(const Snapshot& snapshot);
  /// Returns the present weights, and keeps them if they are the best so far.
  Snapshot look();
  void make_tuners(const std::optional<Scales>& scales);
  void limit_batches(std::int64_t size);

  // The clock, the signals and the checkpoints.

  [[nodiscard]] bool has_time_for(double seconds);
  void count_step();
  [[nodiscard]] State state() const;
  [[nodiscard]] bool resume();

  // The start.

  void choose_start();
  void start_afresh(const Snapshot& given, double detail);
  void take_trial_steps(int steps);
  void try_first_layers(const Snapshot& given, const Snapshot& rest);

  // The stages.

  void run_stage();
  void train(const Optimizer& optimizer, std::int64_t iterations);
  void watch(Step& step);
  void judge(const Snapshot& now);
  [[nodiscard]] bool reaches_error();
  [[nodiscard]] double gain_over(std::size_t looks) const;
  [[nodiscard]] int next_width() const;
  [[nodiscard]] bool can_grow();
  void grow();
  void add_points(double factor);
  void record(const Evaluation& evaluation);

  [[nodiscard]] Report report();
  [[nodiscard]] SolveResult conclude();

  [[nodiscard]] bool is_second_order() const;
  [[nodiscard]] bool chooses_stages() const { return options_.stages.empty(); }
  [[nodiscard]] const FNN& network() const { return trainer_.lead().replica().territory->whole(); }

  Model& model_;
  Trainer& trainer_;
  const SolveOptions& options_;
  double start_;
  Allowance allowance_;
  std::vector<std::unique_ptr<Tuner>> tuners_;
  std::unique_ptr<SignalWatch> signals_;
  std::unique_ptr<Checkpointer> checkpoints_;

  std::vector<Stage> stages_;
  std::size_t stage_ = 0;
  /// The number of steps that had been taken when that stage began.
  std::int64_t stage_began_ = 0;
  /// The scale of the first layer that it started with.
  double detail_ = 1;
  Gains gains_;
  Snapshot best_;
  /// The last estimate's error and the held-out loss that it had.
  double last_error_ = 0;
  double loss_at_estimate_ = 0;

  // In seconds, on this rank's clock.
  double last_step_at_ = 0;
  double longest_step_ = 0;
  double time_of_estimate_ = 0;
  double time_of_review_ = 0;

  SolveResult result_;
};

}  // namespace pinn::detail
