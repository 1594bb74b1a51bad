#include <algorithm>
#include <cmath>
#include <limits>

#include <ATen/ops/tensor.h>
#include <c10/util/ScopeExit.h>
#include <fmt/format.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/waiting.hpp>
#include <pinn/io/detail/checkpoint_file.hpp>
#include <pinn/nn/detail/chosen_network.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/first_layer.hpp>
#include <pinn/training/detail/history_arrays.hpp>
#include <pinn/training/detail/settings.hpp>
#include <pinn/training/detail/solve/solver.hpp>
#include <pinn/training/detail/solve/knob.hpp>

namespace pinn::detail {
namespace {

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max() / 2;
constexpr double usual_target = 1e-2;
/// Steps between two looks at the held-out points, with Gauss-Newton and with the others.
constexpr std::int64_t slow_period = 5;
constexpr std::int64_t fast_period = 100;
/// Below this held-out loss, rounding sets the pace, and a larger network would not help.
constexpr double rounding_loss = 1e-16;
/// A guess at the speed of the first estimate, in operations a second.
constexpr double nominal_speed = 2e10;

}  // namespace

template <class Work>
auto Solver::each(const Work& work) {
  return trainer_.each([&](const Worker& worker) {
    return work(*tuners_[worker.replica().shard - trainer_.lead().replica().shard]);
  });
}

Solver::Solver(Model& model, const SolveOptions& options, double start)
    : model_(model),
      trainer_(model.trainer()),
      options_(options),
      start_(start),
      allowance_(allowance_for(model.runtime(), options.time_limit)),
      tuners_(model.runtime().devices().size()) {
  const Worker& worker = trainer_.lead();
  result_.history = {worker.loss().names(), worker.metrics().names(),
                     worker.replica().context.trained};
  if (options.checkpoints.directory.empty()) return;
  signals_ = std::make_unique<SignalWatch>();
  checkpoints_ = std::make_unique<Checkpointer>(trainer_, options.checkpoints.directory);
}

SolveResult Solver::solve() && {
  const auto leave_as_compiled = c10::make_scope_exit([&] {
    tuners_.clear();
    trainer_.each([](Worker& worker) {
      worker.rescale();
      worker.reset_optimizer();
    });
    limit_batches(0);
  });
  const bool has_resumed = options_.checkpoints.resume && resume();
  if (chooses_stages()) limit_batches(useful_points(network()));
  stages_ = chooses_stages() ? stages_for(trainer_.lead(), allowance_) : options_.stages;
  stage_ = std::min(stage_, stages_.size() - 1);
  make_tuners({});
  best_ = present();
  try {
    if (has_resumed) {
      each([](Tuner& tuner) { tuner.rescale(0, true); });
    } else {
      choose_start();
      stage_began_ = result_.iterations;
    }
    for (run_stage(); stage_ + 1 < stages_.size(); run_stage()) {
      const Stop stop = result_.stop;
      if (stop == Stop::tolerance || stop == Stop::error) break;
      if (stop == Stop::time_limit || stop == Stop::callback) break;
      ++stage_;
      stage_began_ = result_.iterations;
    }
  } catch (...) {
    if (best_.front().parameters.numel() == trainer_.lead().replica().parameters.numel()) {
      trainer_.each([&](Worker& worker) {
        worker.set_parameters(best_[worker.replica().shard - trainer_.lead().replica().shard].parameters);
      });
    }
    throw;
  }
  return conclude();
}

bool Solver::is_second_order() const {
  return std::holds_alternative<GaussNewton>(stages_[stage_].optimizer.choice());
}

double Solver::loss_of(const Snapshot& snapshot) const { return lead().loss_of(snapshot.front()); }

Solver::Snapshot Solver::present() {
  Snapshot all(tuners_.size());
  model_.runtime().team().each([&](int i) { all[i] = tuners_[i]->present(); });
  return all;
}

void Solver::take(const Snapshot& snapshot) {
  model_.runtime().team().each([&](int i) { tuners_[i]->take(snapshot[i]); });
}

Solver::Snapshot Solver::look() {
  Snapshot now = present();
  if (loss_of(now) < loss_of(best_)) best_ = now;
  return now;
}

void Solver::make_tuners(const std::optional<Scales>& scales) {
  const bool balances = options_.balance.value_or(!trainer_.lead().loss().has_given_weights() &&
                                                  !trainer_.options().balancing);
  trainer_.each([&](Worker& worker) {
    tuners_[worker.replica().shard - trainer_.lead().replica().shard] =
        std::make_unique<Tuner>(worker, balances, allowance_, scales);
  });
  time_of_estimate_ = lead().operations_of_estimate() / nominal_speed;
}

void Solver::limit_batches(std::int64_t size) {
  trainer_.each([&](Worker& worker) {
    // Observations average their noise out, so more of them are worth their time.
    for (Term& term : worker.loss().terms()) {
      term.points().limit_batches(term.points().is_observed() ? 8 * size : size);
    }
  });
}

/// It leaves time for the closing report, and throws `Interrupted` if any rank has had a signal.
bool Solver::has_time_for(double seconds) {
  const double reserve = time_of_estimate_ + 3 * time_of_review_;
  const bool is_late = now() + seconds + reserve > start_ + options_.time_limit;
  const Tensor flags =
      at::tensor({is_late ? 1.0 : 0.0, signals_ && signals_->take() != 0 ? 1.0 : 0.0}, at::kDouble);
  trainer_.ranks().allreduce(flags);
  const std::vector<double> counts = values_of(flags);
  if (counts[1] > 0) checkpoints_->leave_for(signals_->take(), result_, state());
  return counts[0] == 0;
}

void Solver::count_step() {
  ++result_.iterations;
  const double seconds = now() - std::exchange(last_step_at_, now());
  longest_step_ = std::max(seconds, 0.9 * longest_step_);
  const std::int64_t every = options_.checkpoints.every;
  if (every > 0 && result_.iterations % every == 0) checkpoints_->save(result_, state());
}

State Solver::state() const {
  State state;
  state.put_count("solve.stage", static_cast<std::int64_t>(stage_));
  state.put_count("solve.stage_began", stage_began_);
  state.put_count("solve.first_layer", std::llround(detail_));
  return state;
}

/// The weights, the points, the history and the stage go on. The scales follow from the weights.
bool Solver::resume() {
  const std::filesystem::path path = checkpoints_->newest();
  if (path.empty()) return false;
  Communicator& ranks = trainer_.ranks();
  together(ranks, [&] {
    if (ranks.rank() != 0) return;
    std::string settings = trainer_.lead().problem_settings();
    if (trainer_.lead().replica().may_grow) settings.erase(0, settings.find('\n') + 1);
    if (const auto difference = difference_between(CheckpointReader(path).settings(), settings)) {
      throw std::invalid_argument(
          fmt::format("{} is of another run: {}", path.string(), *difference));
    }
  });
  model_.restore(path);
  State state;
  together(ranks, [&] {
    if (ranks.rank() == 0) state = CheckpointReader(path).state(network());
  });
  state = from_rank_0(ranks, state);
  together(ranks, [&] {
    result_.iterations = result_.resumed_at = state.count("iterations");
    load_history(state, "history.", result_.history);
    trainer_.each([&](Worker& worker) {
      worker.replica().step = state.count("step");
      worker.replica().sampler.load(state);
      worker.follow_step();
      worker.reload_points();
    });
  });
  trainer_.say(fmt::format("resuming at step {}, from {}", model_.step(), path.string()));
  if (!state.arrays.contains("solve.stage")) return false;
  stage_ = state.count("solve.stage");
  stage_began_ = state.count("solve.stage_began");
  detail_ = static_cast<double>(state.count("solve.first_layer"));
  return stage_began_ >= 0;
}

/// Weights that are already far better than a constant go on. Others compete with new ones.
void Solver::choose_start() {
  if (!lead().can_start()) return;
  stage_began_ = -1;
  const Snapshot given = best_;
  start_afresh(given, 1);
  const Snapshot rest = look();
  if (chooses_stages() && is_second_order() && loss_of(given) > 1e-3 * loss_of(rest)) {
    try_first_layers(given, rest);
  }
  take(best_);
  if (best_.front().parameters.is_same(given.front().parameters)) {
    each([](Tuner& tuner) { tuner.rescale(0.1, true); });
  }
}

void Solver::start_afresh(const Snapshot& given, double detail) {
  take(given);
  each([&](Tuner& tuner) { tuner.start(detail); });
}

void Solver::take_trial_steps(int steps) {
  last_step_at_ = now();
  try {
    for (int i = 0; i < steps && has_time_for(longest_step_); ++i) {
      if (trainer_.each([](Worker& worker) { return worker.step({}); }).finished) return;
      count_step();
    }
  } catch (const NonFiniteLoss&) {  // NOLINT(bugprone-empty-catch): that start loses the trial.
  }
}

/// A pilot run corrects the scales. Then finer and finer first layers are tried, until one does
/// clearly worse. Those that are too coarse all stay at about the first loss.
void Solver::try_first_layers(const Snapshot& given, const Snapshot& rest) {
  const Optimizer& optimizer = stages_.front().optimizer;
  const auto is_early = [&] { return has_time_for(0.7 * options_.time_limit); };
  if (loss_of(given) < loss_of(rest)) {
    take(given);
    trainer_.set_optimizer(optimizer);
    take_trial_steps(6);
    look();
    take(rest);
  }
  trainer_.set_optimizer(optimizer);
  for (int round = 0; round < 3 && (round == 0 || is_early()); ++round) {
    take_trial_steps(2);
    each([](Tuner& tuner) { tuner.rescale(0.1, true); });
  }
  look();
  if (!has_hidden_layers(network())) return;
  for (double detail = 1; detail <= 64 && is_early(); detail *= 2) {
    const Snapshot winner = best_;
    start_afresh(given, detail);
    trainer_.set_optimizer(optimizer);
    take_trial_steps(6);
    const double ratio = loss_of(look()) / loss_of(winner);
    if (knob("K_DEBUG", 0) > 0) trainer_.say(fmt::format("trial {} ratio {:.2e} of {:.2e}", detail, ratio, loss_of(winner)));
    if (ratio < (detail > 1 ? 0.7 : 1)) {
      detail_ = detail;
    } else {
      best_ = winner;
    }
    if (ratio > 1.5 && detail > 2) break;
  }
  if (detail_ > 1) trainer_.say(fmt::format("the first layer starts at the scale {}", detail_));
}

void Solver::run_stage() {
  const auto& [optimizer, iterations] = stages_[stage_];
  const auto left = [&] {
    return iterations == 0 ? unlimited
                           : std::max<std::int64_t>(stage_began_ + iterations - result_.iterations, 0);
  };
  trainer_.set_optimizer(optimizer);
  trainer_.say("training with " + trainer_.lead().optimizer_name());
  for (train(optimizer, left()); gains_.wants_growth; train(optimizer, left())) grow();
}

void Solver::train(const Optimizer& optimizer, std::int64_t iterations) {
  const Term& pde = trainer_.lead().loss().terms().front();
  TrainOptions options{.iterations = iterations,
                       .display_every = is_second_order() ? 50 : 1000,
                       .callbacks = {[this](Step& step) { watch(step); }},
                       .on_evaluation = [this](const Evaluation& found) { record(found); },
                       .show_progress = options_.show_progress};
  options.callbacks.insert(options.callbacks.end(), options_.callbacks.begin(),
                           options_.callbacks.end());
  if (pde.points().in_batches() && pde.points().total() > 8 * pde.points().in_a_step()) {
    options.display_every *= 10;
  }
  if (chooses_stages() && is_second_order()) {
    // The damping of Levenberg and Marquardt is best about as large as the loss.
    GaussNewton damped = std::get<GaussNewton>(optimizer.choice());
    damped.damping = std::clamp(knob("K_DAMP", 1e-2) * lead().balanced_loss_of(best_.front()), 1e-14, damped.damping);
    trainer_.set_optimizer(damped);
    const std::int64_t interior = trainer_.lead().replica().sampler.counts().interior;
    if (pde.findings().pointwise && interior > 0 && pde.points().total() <= useful_points(network())) {
      options.refinement = {.method = Adaptive::rad, .period = slow_period};
    }
  }
  const bool is_late = !has_time_for(longest_step_);
  if (is_late) options.iterations = 0;
  gains_ = {.first_step = model_.step()};
  last_step_at_ = now();
  const TrainResult part = trainer_.train(options);
  look();
  result_.evaluations += part.evaluations;
  if (part.iterations > 0) result_.seconds_per_step = part.seconds_per_step;
  result_.stop = is_late ? Stop::time_limit : gains_.verdict.value_or(part.stop);
  if (result_.stop == Stop::no_progress && loss_of(best_) > rounding_loss && part.iterations > 0) {
    gains_.wants_growth = can_grow();
  }
}

void Solver::record(const Evaluation& evaluation) {
  if (model_.step() == gains_.first_step) time_of_review_ = now() - last_step_at_;
  std::vector<Evaluation>& history = result_.history.evaluations;
  if (!history.empty() && history.back().step == evaluation.step) history.pop_back();
  history.push_back(evaluation);
  if (options_.on_evaluation) options_.on_evaluation(evaluation);
  last_step_at_ = now();
}

/// It is the first of the callbacks, so it runs on every rank even if a later one fails on some.
void Solver::watch(Step& step) {
  count_step();
  if (step.number() % (is_second_order() ? slow_period : fast_period) == 0) {
    judge(look());
    const bool redraws = chooses_stages() && is_second_order() && !trainer_.lead().loss().in_batches();
    if (redraws && knob("K_REDRAW", 1) > 0) step.resample(Region::boundary);
  }
  if (!has_time_for(longest_step_) && !gains_.verdict) {
    gains_.verdict = Stop::time_limit;
    gains_.wants_growth = false;
  }
  if (gains_.verdict || gains_.wants_growth) step.stop();
}

/// The factor by which the lowest loss has fallen over the last looks; infinite before them.
double Solver::gain_over(std::size_t looks) const {
  if (gains_.looks.size() <= looks) return std::numeric_limits<double>::infinity();
  return lead().loss_of(gains_.looks[gains_.looks.size() - 1 - looks]) / loss_of(best_);
}

void Solver::judge(const Snapshot& now) {
  gains_.looks.push_back({.residuals = best_.front().residuals});
  const double most = options_.tolerance * options_.tolerance;
  if (lead().users_loss_of(now.front()) <= 2 * most && model_.held_out_loss() <= most) {
    best_ = now;
    gains_.verdict = Stop::tolerance;
    return;
  }
  const bool is_best = best_.front().step == now.front().step;
  if (is_best && reaches_error()) {
    gains_.verdict = Stop::error;
    return;
  }
  const auto looks = std::ssize(gains_.looks);
  if (looks >= gains_.next_rescale) {
    gains_.next_rescale = looks + std::min<std::int64_t>(1 + looks / 3, 8);
    each([&](Tuner& tuner) { tuner.rescale(0.25, is_second_order()); });
  }
  const double overfit = each([](Tuner& tuner) { return tuner.overfit(); });
  if (knob("K_DEBUG", 0) > 0) trainer_.say(fmt::format("t {:.1f} step {} loss {:.2e} best {:.2e} overfit {:.1f}", detail::now() - start_, model_.step(), loss_of(now), loss_of(best_), overfit));
  if (model_.problem().options().choose_counts && overfit > knob("K_OVER", 10)) {
    add_points(1.5);
  } else if (loss_of(best_) > rounding_loss && gain_over(knob("K_WIN", 3)) < knob("K_GAIN", 3) && can_grow()) {
    gains_.wants_growth = true;
    return;
  }
  const std::int64_t least_patience = loss_of(best_) < rounding_loss ? 4 : 20;
  const std::int64_t patience = is_second_order() ? least_patience : 40;
  if (gain_over(std::max(patience, looks / 2)) < 1.1) gains_.verdict = Stop::small_decrease;
}

/// An estimate costs a few steps, so it is made only once the loss suggests that it will do.
bool Solver::reaches_error() {
  if (options_.error == 0) return false;
  const double loss = lead().balanced_loss_of(best_.front());
  const double expected = loss_at_estimate_ > 0 ? last_error_ * std::sqrt(loss / loss_at_estimate_)
                                                : 0.01 * std::sqrt(loss);
  const bool is_due = loss_at_estimate_ == 0 ? expected <= options_.error
                                             : (expected <= options_.error && loss < loss_at_estimate_ / 2) ||
                                                   loss < loss_at_estimate_ / 100;
  if (!is_due || !has_time_for(time_of_estimate_)) return false;
  result_.report = report();
  last_error_ = result_.report.error;
  loss_at_estimate_ = loss;
  return result_.report.converged;
}

int Solver::next_width() const {
  return static_cast<int>(std::ceil(knob("K_GROW", 1.35) * network().layers()[1]));
}

bool Solver::can_grow() {
  const Worker& worker = trainer_.lead();
  if (!worker.replica().may_grow || !chooses_stages() || !is_second_order()) return false;
  const FNN wider = with_width(network(), next_width());
  const double rows = rows_of_step(worker.loss());
  const double more = model_.problem().options().choose_counts ? 1.5 : 1;
  const double slowing = operations_of_step(wider, more * rows) / operations_of_step(network(), rows);
  return allowance_.covers(wider, more * rows, rows_of_step(worker.loss(), true)) &&
         has_time_for(knob("K_LEFT", 15) * slowing * longest_step_);
}

void Solver::grow() {
  take(best_);
  const Replica& replica = trainer_.lead().replica();
  const FNN wider = with_width(network(), next_width());
  // Each width draws other neurons.
  const std::uint64_t seed = RandomKey(replica.options.seed)[next_width()].bits();
  const Network drawn(wider, initial_parameters(wider, seed, at::kDouble),
                      model_.problem().geometry().dim());
  const Tensor weights = widened(
      network(), replica.weights().cpu(), wider,
      with_first_layer(drawn, replica.sampler.even(1000).all(), knob("K_NEWDET", 1.5) * detail_, seed));
  const Scales scales = lead().scales();
  const std::int64_t best_step = best_.front().step;
  model_.set_width(next_width(), from_rank_0(trainer_.ranks(), weights));
  if (model_.problem().options().choose_counts) {
    const int equations = trainer_.lead().loss().terms().front().findings().equations;
    const auto interior = static_cast<double>(replica.sampler.counts().interior);
    add_points(std::max(knob("K_ROWS", 2) * static_cast<double>(weights.numel()) / equations / interior, 1.0));
  }
  limit_batches(useful_points(network()));
  make_tuners(scales);
  best_ = present();
  for (Tuner::Candidate& candidate : best_) candidate.step = best_step;
  trainer_.say(fmt::format("the network grows to {}, with {} points", text_of(network()),
                           replica.sampler.collocation().size));
}

void Solver::add_points(double factor) {
  Counts counts = trainer_.lead().replica().sampler.counts();
  const auto more = [&](std::int64_t count) { return std::llround(factor * static_cast<double>(count)); };
  const bool has_two_ends = model_.problem().geometry().dim() == 1;
  counts = {more(counts.interior), has_two_ends ? counts.boundary : more(counts.boundary),
            has_two_ends ? counts.initial : more(counts.initial)};
  if (counts.interior + counts.boundary + counts.initial > useful_points(network())) return;
  together(trainer_.ranks(), [&] {
    trainer_.each([&](Worker& worker) {
      worker.replica().sampler.set_counts(counts);
      worker.reload_points();
    });
  });
}

Report Solver::report() {
  const double began = now();
  const Estimate estimate = each([](Tuner& tuner) { return tuner.estimate(); });
  time_of_estimate_ = now() - began;
  last_step_at_ += time_of_estimate_;
  Report report;
  together(trainer_.ranks(), [&] {
    report = report_on(trainer_.lead(), estimate,
                       {.target = options_.error > 0 ? options_.error : usual_target,
                        .stop = result_.stop,
                        .overfits = result_.overfits,
                        .is_second_order = is_second_order()});
  });
  return report;
}

SolveResult Solver::conclude() {
  result_.overfits = each([](Tuner& tuner) { return tuner.overfit(); }) > 100;
  take(best_);
  if (result_.stop != Stop::error) result_.report = report();
  trainer_.set_optimizer(stages_[stage_].optimizer);
  const Evaluation last = model_.evaluate();
  together(trainer_.ranks(), [&] { record(last); });
  if (options_.checkpoints.every > 0) checkpoints_->save(result_, state());
  result_.final_loss = result_.best_loss = last.train_loss();
  result_.best_step = best_.front().step;
  result_.held_out_loss = model_.held_out_loss();
  model_.keep_report(result_.report);
  result_.seconds = now() - start_;

  trainer_.say(fmt::format("{}; the residual is {:.2e} on held-out points, at step {}",
                           text_of(result_.stop), std::sqrt(result_.held_out_loss),
                           result_.best_step));
  if (result_.overfits && !result_.report.converged) {
    trainer_.say("warning: the loss on the training points is far lower, so it needs more of them");
  }
  if (options_.show_progress && trainer_.log() != nullptr) {
    *trainer_.log() << result_.report.text() << std::flush;
  }
  return std::move(result_);
}

}  // namespace pinn::detail
