#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <pinn/training/detail/solve/deadline.hpp>
#include <pinn/training/detail/solve/resume.hpp>
#include <pinn/training/detail/solve/tuners.hpp>

namespace pinn::detail {

/// One call of `solve`. It runs once in each process, and decides only by numbers that all share.
class Solver {
 public:
  /// `start` is when the call began, on the clock of `now`.
  Solver(Model& model, const SolveOptions& options, double start);

  [[nodiscard]] SolveResult solve() &&;

 private:
  /// What is known of one call of `train`.
  struct Watch {
    std::int64_t first_step = 0;
    /// The best candidate at each look at the held-out points, without its parameters.
    std::vector<Tuner::Candidate> looks;
    std::int64_t next_rescale = 0;
    std::optional<Stop> verdict;
    bool wants_growth = false;
  };

  void prepare();
  void make_tuners(const std::optional<Scales>& scales);
  void limit_batches(std::int64_t size);
  void leave_as_compiled();

  void run_stages();
  void run_stage();
  void train(std::int64_t iterations);
  [[nodiscard]] TrainOptions options_for(std::int64_t iterations);
  void record(const Evaluation& evaluation);
  void count_step();
  [[nodiscard]] State state() const { return has_started_ ? position_.state() : State(); }

  void after(Step& step);
  Tuners::Snapshot look();
  void judge(const Tuners::Snapshot& now);
  [[nodiscard]] bool reaches_tolerance(const Tuners::Snapshot& now);
  [[nodiscard]] bool reaches_error();
  [[nodiscard]] double gain_over(std::int64_t looks) const;
  [[nodiscard]] bool can_grow();

  void make_report();
  void conclude();

  [[nodiscard]] const Stage& stage() const { return stages_.at(position_.stage); }
  [[nodiscard]] bool is_second_order() const;
  /// Whether the solver has chosen Gauss-Newton itself, and so also chooses the start and the
  /// points.
  [[nodiscard]] bool has_free_hand() const { return options_.stages.empty() && is_second_order(); }
  [[nodiscard]] const FNN& network() const { return trainer_.lead().replica().ownership->whole(); }
  /// The best weights' loss, free of units.
  [[nodiscard]] double best_loss() const;

  Model& model_;
  Trainer& trainer_;
  const SolveOptions& options_;
  Deadline deadline_;
  Allowance allowance_;
  std::unique_ptr<Checkpointer> checkpoints_;
  std::unique_ptr<Tuners> tuners_;
  std::vector<Stage> stages_;
  Position position_;
  bool has_started_ = false;
  Watch watch_;
  /// The weights that `result_.report` describes, and their loss.
  Tuners::Snapshot reported_;
  double reported_loss_ = 0;
  SolveResult result_;
};

}  // namespace pinn::detail
