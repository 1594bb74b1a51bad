#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include <fmt/format.h>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/waiting.hpp>
#include <pinn/training/detail/first_layer.hpp>
#include <pinn/training/detail/trainer.hpp>
#include <pinn/training/solve.hpp>

namespace pinn {
namespace {

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max() / 2;
constexpr double infinity = std::numeric_limits<double>::infinity();

bool is_gauss_newton(const Optimizer& optimizer) {
  return std::holds_alternative<GaussNewton>(optimizer.choice());
}

/// Gauss-Newton, unless a step of it would take more than some seconds.
std::vector<Stage> stages_for(const detail::Worker& worker) {
  const auto parameters = static_cast<double>(worker.replica().parameters.numel());
  double rows = 0;
  double rows_on_autograd = 0;
  for (const detail::Term& term : worker.loss().terms()) {
    const auto own = static_cast<double>(term.points().in_a_step() * term.findings().equations);
    rows += own;
    if (!term.on_taylor()) rows_on_autograd += own;
  }
  if (worker.replica().territory->is_decomposed()) {
    return rows_on_autograd == 0 ? std::vector<Stage>{{GaussNewton()}}
                                 : std::vector<Stage>{{Adam(), 2000}, {LBFGS()}};
  }
  const double side = std::min(rows, parameters);
  if (side * rows * parameters <= 5e11 && side <= 8000 && rows_on_autograd <= 500) {
    return {{GaussNewton()}};
  }
  if (worker.loss().in_batches()) return {{SOAP()}};
  if (parameters <= 4000) return {{Adam(), 2000}, {SSBroyden()}};
  return {{SOAP(), 5000}, {LBFGS()}};
}

/// The parameters of each of this rank's replicas, in turn.
using Snapshot = std::vector<Tensor>;

class Solver {
 public:
  Solver(Model& model, const SolveOptions& options)
      : model_(model),
        trainer_(model.trainer()),
        options_(options),
        start_(detail::now()),
        best_(snapshot()) {}

  SolveResult solve() && {
    const bool is_automatic = options_.stages.empty();
    const std::vector<Stage> stages = is_automatic ? stages_for(trainer_.lead()) : options_.stages;
    const bool is_second_order = is_automatic && is_gauss_newton(stages.front().optimizer);
    const detail::Term& pde = trainer_.lead().loss().terms().front();
    if (is_second_order && pde.findings().pointwise && model_.problem().options().num_domain > 0) {
      refinement_ = {.method = Adaptive::rad, .period = 5};
    }
    keep_if_best();
    try {
      if (is_second_order && model_.step() == 0) choose_start();
      run(stages);
    } catch (...) {
      take(best_);
      throw;
    }
    return conclude();
  }

 private:
  void run(const std::vector<Stage>& stages) {
    for (const Stage& stage : stages) {
      run(stage);
      const Stop stop = result_.stop;
      if (stop == Stop::tolerance || stop == Stop::time_limit || stop == Stop::callback) return;
    }
  }

  [[nodiscard]] double seconds_left() const {
    return std::max(options_.time_limit - (detail::now() - start_), 1e-9);
  }

  [[nodiscard]] int place_of(const detail::Worker& worker) const {
    return worker.replica().shard - trainer_.lead().replica().shard;
  }

  template <class Make>
  [[nodiscard]] Snapshot snapshot(const Make& make) const {
    Snapshot all(model_.runtime().devices().size());
    trainer_.each(
        [&](const detail::Worker& worker) { all[place_of(worker)] = make(worker.replica()); });
    return all;
  }

  [[nodiscard]] Snapshot snapshot() const {
    return snapshot([](const detail::Replica& replica) { return replica.parameters.clone(); });
  }

  void take(const Snapshot& all) {
    trainer_.each([&](detail::Worker& worker) { worker.set_parameters(all[place_of(worker)]); });
  }

  /// Returns the held-out loss.
  double keep_if_best() {
    const double loss = model_.held_out_loss();
    if (loss < best_loss_) {
      best_ = snapshot();
      best_loss_ = loss;
      result_.best_step = model_.step();
    }
    return loss;
  }

  /// Returns the held-out loss after a few steps from there.
  double try_from(const Snapshot& start) {
    take(start);
    model_.set_optimizer(GaussNewton());
    const TrainOptions few{.iterations = 6,
                           .display_every = unlimited,
                           .time_limit = options_.time_limit / 20,
                           .show_progress = false};
    try {
      result_.iterations += model_.train(few).iterations;
    } catch (const NonFiniteLoss&) {
      return infinity;
    }
    const double loss = keep_if_best();
    return std::isfinite(loss) ? loss : infinity;
  }

  /// Tries the network as it is, and then finer and finer first layers, until one does clearly
  /// worse. Those that are too coarse all stay at about the first loss.
  void choose_start() {
    if (!detail::has_hidden_layers(trainer_.lead().replica().fnn)) return;
    const Snapshot given = snapshot();
    const Points points = model_.points().sampler().even(1000).all();
    double lowest = try_from(given);
    Snapshot winner = snapshot();
    int winning_scale = 0;
    for (int scale = 2; scale <= 64; scale *= 2) {
      take(given);
      const double loss = try_from(snapshot([&](const detail::Replica& replica) {
        return detail::with_first_layer(replica.network(), points, scale, replica.options.seed);
      }));
      if (loss > 1.5 * lowest && scale > 2) break;
      if (loss >= 0.7 * lowest) continue;
      lowest = loss;
      winner = snapshot();
      winning_scale = scale;
    }
    take(winner);
    if (winning_scale > 0) {
      say(fmt::format("the first layer starts at the scale {}", winning_scale));
    }
  }

  /// Looks at the held-out points after every `period` steps.
  [[nodiscard]] Callback watcher(std::int64_t period, std::optional<Stop>& verdict) {
    return [this, period, &verdict, first = model_.step(), gained_at = model_.step(),
            mark = infinity](Step& step) mutable {
      if (step.number() % period != 0) return;
      const double loss = keep_if_best();
      if (loss < 0.9 * mark) {
        mark = loss;
        gained_at = step.number();
      }
      const std::int64_t patience = std::max(40 * period, gained_at - first);
      if (step.number() - gained_at >= patience) verdict = Stop::small_decrease;
      if (std::sqrt(loss) <= options_.tolerance) verdict = Stop::tolerance;
      if (verdict) step.stop();
    };
  }

  void run(const Stage& stage) {
    const bool is_slow = is_gauss_newton(stage.optimizer);
    model_.set_optimizer(stage.optimizer);
    say("training with " + trainer_.lead().optimizer_name());
    std::optional<Stop> verdict;
    TrainOptions options{.iterations = stage.iterations != 0 ? stage.iterations : unlimited,
                         .display_every = is_slow ? 50 : 1000,
                         .callbacks = options_.callbacks,
                         .refinement = refinement_,
                         .time_limit = seconds_left(),
                         .on_evaluation = options_.on_evaluation,
                         .show_progress = options_.show_progress};
    options.callbacks.push_back(watcher(is_slow ? 5 : 100, verdict));
    const TrainResult part = trainer_.train(options);
    keep_if_best();

    std::vector<Evaluation> evaluations = std::move(result_.history.evaluations);
    const bool repeats = !evaluations.empty();
    evaluations.insert(evaluations.end(), part.history.evaluations.begin() + (repeats ? 1 : 0),
                       part.history.evaluations.end());
    result_.history = part.history;
    result_.history.evaluations = std::move(evaluations);
    result_.iterations += part.iterations;
    result_.evaluations += part.evaluations;
    result_.seconds_per_step = part.seconds_per_step;
    result_.stop = verdict.value_or(part.stop);
  }

  SolveResult conclude() {
    const double last_training_loss = model_.evaluate().train_loss();
    result_.overfits = model_.held_out_loss() > 100 * last_training_loss;
    take(best_);
    const Evaluation& last = result_.history.evaluations.back() = model_.evaluate();
    if (options_.on_evaluation) {
      detail::together(trainer_.ranks(), [&] { options_.on_evaluation(last); });
    }
    result_.final_loss = result_.best_loss = last.train_loss();
    result_.held_out_loss = best_loss_;
    result_.seconds = detail::now() - start_;
    say(fmt::format("{}; the residual is {:.2e} on held-out points, at step {}",
                    text_of(result_.stop), std::sqrt(best_loss_), result_.best_step));
    if (result_.overfits) {
      say("warning: the loss on the training points is far lower, so it needs more of them");
    }
    return std::move(result_);
  }

  void say(std::string_view line) const { trainer_.say(line); }

  Model& model_;
  detail::Trainer& trainer_;
  const SolveOptions& options_;
  double start_;
  Refinement refinement_;
  Snapshot best_;
  double best_loss_ = infinity;
  SolveResult result_;
};

}  // namespace

SolveResult solve(Model& model, const SolveOptions& options) {
  model.trainer().require_idle("solve");
  detail::require_same(model.runtime().communicator(),
                       fmt::format("tolerance: {}\ntime_limit: {}\nstages: {}", options.tolerance,
                                   options.time_limit, options.stages.size()));
  if (std::isnan(options.tolerance + options.time_limit) || options.tolerance < 0 ||
      options.time_limit <= 0) {
    throw std::invalid_argument("solve needs a positive time_limit, and a tolerance of 0 or more");
  }
  return Solver(model, options).solve();
}

}  // namespace pinn
