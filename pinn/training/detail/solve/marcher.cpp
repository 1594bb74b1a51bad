#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/distributed/detail/waiting.hpp>
#include <pinn/nn/detail/chosen_network.hpp>
#include <pinn/nn/detail/forward.hpp>
#include <pinn/training/detail/solve/growth.hpp>
#include <pinn/training/detail/solve/marcher.hpp>

namespace pinn::detail {
namespace {

/// The first window is this share of the span, and gets this share of the time.
constexpr double first_share = 0.03;
constexpr double time_for_first = 0.08;
constexpr double least_share = 1e-3;
/// Windows overlap by this share of the shorter one.
constexpr double overlap = 0.05;
/// A window's length is set so that its share of the time holds `aimed_steps`. It gets time for
/// `fewest_steps` in any case.
constexpr double aimed_steps = 70;
constexpr double fewest_steps = 30;
/// Where the solution changes by less than this share within a window, time is better spent on a
/// wider network than on shorter windows.
constexpr double least_change = 0.2;
constexpr double growth_between_windows = 1.2;
/// No network grows so wide that the time would hold fewer steps than this for the whole span.
constexpr double fewest_steps_of_span = 1200;
/// A window may be tried again if its own error is above the first, and always is above the second.
constexpr double poor_error = 0.05;
constexpr double useless_error = 0.3;
/// This share of the time limit is kept for joining the windows.
constexpr double time_for_joining = 0.02;
/// The windows share this many seconds if there is no time limit.
constexpr double time_without_limit = 3600;

bool has_met_its_aim(const SolvedWindow& window) {
  const Stop stop = window.outcome.result.stop;
  return stop == Stop::error || stop == Stop::tolerance;
}

double steps_of(const SolvedWindow& window) {
  return static_cast<double>(std::max<std::int64_t>(window.outcome.result.iterations, 1));
}

/// Returns the factor by which the next window should be longer than this one.
double growth_after(const SolvedWindow& window) {
  double most = has_met_its_aim(window) ? 1.25 : 1.5;
  if (own_error_of(window) > poor_error / 3) most = 1;
  return std::clamp(std::sqrt(aimed_steps / steps_of(window)), 0.7, most);
}

}  // namespace

bool can_march(const Model& model, const SolveOptions& options) {
  Trainer& trainer = model.trainer();
  const Replica& replica = trainer.lead().replica();
  const auto& [input, output] = replica.fnn.transforms();
  if (!replica.may_grow || input || output || !replica.context.trained.empty()) return false;
  if (replica.fnn.field().subdomains() != nullptr &&
      !has_windows(replica.fnn, replica.problem.geometry())) {
    return false;
  }
  if (!options.stages.empty() || trainer.engine() != "taylor") return false;
  if (trainer.lead().loss().is_nonlocal()) return false;
  bool can = false;
  together(trainer.ranks(), [&] { can = is_initial_value_problem(replica.problem); });
  if (!can || options.checkpoints.directory.empty()) return can;
  trainer.say("a checkpoint holds no unfinished windows of time, so this call makes none");
  return false;
}

Marcher::Marcher(Model& model, const SolveOptions& options, const Brief& brief)
    : model_(model),
      options_(options),
      brief_(brief),
      first_instant_(geometry().bounds().lower[geometry().time_axis().value_or(0)]),
      last_instant_(geometry().bounds().upper[geometry().time_axis().value_or(0)]),
      error_(options.error / 2),
      step_(model.step()) {
  const Worker& worker = model.trainer().lead();
  result_.history = {worker.loss().names(), worker.metrics().names()};
}

SolveResult Marcher::march(std::optional<SolveResult> whole) && {
  if (whole) {
    result_ = *whole;
    model_.trainer().say("one network falls short of this span of time, so windows take over");
    find_windows(whole->report.error);
    if (done_.empty()) return with_one_network();
  } else {
    if (options_.on_evaluation) options_.on_evaluation(model_.evaluate());
    improve(model_.network());
  }
  // Errors can grow from window to window, so each may have to do far better than the whole.
  while (!is_stopped() && error_ > 1e-12) {
    const double excess = report().error / options_.error;
    if (!(excess > 1) || seconds_left() < 0.1 * options_.time_limit) break;
    error_ /= 2 * excess;
    improve(network_of(done_, geometry()));
  }
  conclude(!is_stopped() && (!whole || is_replaced(whole->report.error, report().error)));
  return std::move(result_);
}

/// The model's one network goes on for the rest of the time.
SolveResult Marcher::with_one_network() {
  conclude(false);
  if (is_stopped()) return result_;
  const Brief brief{.start = brief_.start,
                    .allowance = brief_.allowance,
                    .detail = 1,
                    .has_stalled = true,
                    .may_subdivide = true};
  SolveResult rest = Solver(model_, options_, brief).solve().result;
  rest.iterations += result_.iterations;
  rest.evaluations += result_.evaluations;
  const std::vector<Evaluation>& earlier = result_.history.evaluations;
  rest.history.evaluations.insert(rest.history.evaluations.begin(), earlier.begin(),
                                  earlier.end() - 1);
  return rest;
}

void Marcher::find_windows(double error_of_whole) {
  const double span = last_instant_ - first_instant_;
  double length = first_share * span;
  bool widens = false;
  while (!is_stopped() && (done_.empty() || done_.back().end < last_instant_)) {
    const Window next = next_window(has_time_for(2) ? std::max(length, least_share * span) : span);
    const Attempt attempt =
        done_.empty() ? Attempt{std::max(time_for_first * seconds_left(), seconds_for(next)), true}
                      : Attempt{(widens ? 2 : 1) * seconds_for(next), false, widens};
    SolvedWindow window = solve(next, attempt);
    const bool is_usual = !attempt.is_new && !is_poor(window);
    // If a short window is not far easier than the whole, time is not what holds the network back.
    // One that is harder is not even worth mending.
    if (done_.empty() && !is_replaced(error_of_whole, own_error_of(window))) return;
    if (is_poor(window)) window = mended(std::move(window));
    if (done_.empty() && !is_replaced(error_of_whole, 2 * own_error_of(window))) return;
    widens = is_usual && wants_width(window);
    length = window.length() * (widens ? 1.5 : 1);
    if (is_usual && !widens) length *= growth_after(window);
    done_.push_back(std::move(window));
  }
}

void Marcher::improve(const Network& joined) {
  done_.clear();
  for (const Window& window : windows_of(joined, geometry())) {
    if (!is_stopped()) done_.push_back(solve(window, {seconds_for(window)}));
  }
}

/// A window is poor if it would add far more to the error than all before it have.
bool Marcher::is_poor(const SolvedWindow& window) const {
  if (is_stopped() || !has_time_for(3) || own_error_of(window) < error_ / 10) return false;
  if (done_.empty()) return own_error_of(window) > poor_error;
  const SolvedWindow& last = done_.back();
  return own_error_of(window) >
         std::min(10 * last.outcome.result.report.error,
                  std::clamp(2 * own_error_of(last), poor_error, useless_error));
}

/// The window first gets more time. Then it is halved, and starts from new weights, since those
/// that have come through many windows can be hard to move.
SolvedWindow Marcher::mended(SolvedWindow window) {
  const double seconds = 2 * seconds_for(window);
  if (!done_.empty()) window = solve(window, {seconds});
  const double shortest = least_share * (last_instant_ - first_instant_);
  while (is_poor(window) && window.length() > 2 * shortest) {
    SolvedWindow half = solve(next_window(window.length() / 2), {seconds, true});
    const bool is_useless = own_error_of(half) > useless_error;
    if (!is_useless && own_error_of(half) > 0.7 * own_error_of(window)) break;
    window = std::move(half);
  }
  return window;
}

bool Marcher::wants_width(const SolvedWindow& window) const {
  if (has_met_its_aim(window) || steps_of(window) < 0.8 * aimed_steps) return false;
  if (!window.slowing || *window.slowing * step_time_ > longest_step(window.end)) return false;
  return from_rank_0(model_.trainer().ranks(), window.change(geometry())) < least_change;
}

Window Marcher::next_window(double length) const {
  const double reached = done_.empty() ? first_instant_ : done_.back().end;
  const double end = reached + 1.4 * length < last_instant_ ? reached + length : last_instant_;
  if (!done_.empty()) {
    const Window& last = done_.back();
    const double start = reached - overlap * std::min(last.length(), end - reached);
    return mirrored(last, geometry(), start, end);
  }
  const Replica& replica = model_.trainer().lead().replica();
  const FNN first = scaled_to(during(geometry(), reached, end), narrowest(replica.fnn));
  return {reached,
          end,
          {first,
           initial_parameters(first, 0, at::kDouble),
           geometry().dim(),
           {replica.context.space_dim, replica.values()}}};
}

SolvedWindow Marcher::solve(const Window& window, const Attempt& attempt) {
  const double began = now();
  const double seconds = std::min(attempt.seconds, seconds_left());
  const Trainer& trainer = model_.trainer();
  PDE problem = model_.problem();
  together(trainer.ranks(), [&] {
    const auto past = done_.empty() ? std::nullopt : std::optional(done_.back().past());
    problem = restarted(model_.problem(), window.start, window.end, past);
  });
  Model model(model_.runtime(), problem, window.network.fnn(),
              {.precision = Precision::float64,
               .seed = model_.options().seed,
               .log = nullptr,
               .first_step = step_});
  model.let_grow();
  model.assign(attempt.is_new ? model.network().parameters() : window.network.parameters(),
               window.network.variables());
  CompileOptions compiled = trainer.present_options();
  compiled.metrics.clear();
  model.compile(Adam(), compiled);
  fit_counts(model, done_.empty() ? Counts() : done_.back().counts_for_next());
  const int detail = done_.empty() ? 1 : done_.back().outcome.detail;
  if (attempt.widens) grow(model, detail, growth_between_windows);

  const SolveOptions options{.tolerance = options_.tolerance,
                             .time_limit = std::max(seconds, 1e-3),
                             .callbacks = options_.callbacks,
                             .show_progress = false,
                             .error = error_,
                             .balance = options_.balance};
  const Brief brief{.start = began,
                    .allowance = brief_.allowance,
                    .detail = attempt.is_new ? std::nullopt : std::optional(detail),
                    .longest_step = longest_step(window.start)};
  Outcome outcome = Solver(model, options, brief).solve();

  const SolveResult& result = outcome.result;
  step_ = model.step();
  step_time_ =
      from_rank_0(trainer.ranks(), result.seconds) / static_cast<double>(result.iterations + 5);
  result_.iterations += result.iterations;
  result_.evaluations += result.evaluations;
  result_.stop = result.stop;
  trainer.say(fmt::format(
      "from the time {:.4g} to {:.4g}, {} has an error of {:.1e} after {} steps", window.start,
      window.end, text_of(model.network().fnn()), result.report.error, result.iterations));
  return {{window.start, window.end, model.network()},
          std::move(outcome),
          model.trainer().lead().replica().sampler.counts(),
          slowing_by_growth(model.trainer().lead(), brief_.allowance, growth_between_windows)};
}

double Marcher::seconds_for(const Window& window) const {
  const double share = window.length() / (last_instant_ - window.start);
  return std::max(share * seconds_left(), fewest_steps * step_time_);
}

double Marcher::longest_step(double time) const {
  const double share = (last_instant_ - time) / (last_instant_ - first_instant_);
  return seconds_left() / (share * fewest_steps_of_span);
}

bool Marcher::has_time_for(double windows) const {
  return seconds_left() > windows * fewest_steps * step_time_;
}

double Marcher::seconds_left() const {
  const double limit =
      std::isfinite(options_.time_limit) ? options_.time_limit : time_without_limit;
  const double left = (1 - time_for_joining) * limit - (now() - brief_.start);
  return from_rank_0(model_.trainer().ranks(), left);
}

Report Marcher::report() const {
  Course course = done_.back().outcome.course;
  course.target = target_of(options_.error);
  course.overfits = false;
  const auto is_off = [&](const SolvedWindow& window) {
    return window.outcome.result.report.error > course.target;
  };
  const auto first = std::ranges::find_if(done_, is_off);
  if (first != done_.end() && first != done_.begin()) course.good_until = first->start;
  Report report;
  together(model_.trainer().ranks(),
           [&] { report = report_on(model_.trainer().lead(), estimate_of(done_), course); });
  return report;
}

void Marcher::conclude(bool takes_windows) {
  Trainer& trainer = model_.trainer();
  if (takes_windows) {
    const Network joined = network_of(done_, geometry());
    model_.set_network(joined.fnn(), joined.parameters());
    fit_counts(model_, {});
    result_.report = report();
    result_.overfits = false;
    result_.best_step = step_;
    model_.keep_report(result_.report);
  }
  trainer.say(takes_windows ? fmt::format("the solution has {} windows of time", done_.size())
                            : "the windows did no better, so the model keeps its network");
  trainer.each([&](Worker& worker) {
    worker.replica().step = step_;
    worker.follow_step();
  });
  const Evaluation last = model_.evaluate();
  result_.history.evaluations.push_back(last);
  if (options_.on_evaluation) together(trainer.ranks(), [&] { options_.on_evaluation(last); });
  result_.final_loss = result_.best_loss = last.train_loss();
  result_.held_out_loss = model_.held_out_loss();
  result_.seconds = now() - brief_.start;
}

}  // namespace pinn::detail
