#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <utility>

#include <c10/util/ScopeExit.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/training/detail/trainer.hpp>

namespace pinn::detail {
namespace {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(now() - start_).count();
  }

 private:
  static std::chrono::steady_clock::time_point now() { return std::chrono::steady_clock::now(); }
  std::chrono::steady_clock::time_point start_ = now();
};

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

void check(const TrainOptions& options) {
  if (options.iterations < 0) throw std::invalid_argument("iterations cannot be negative");
  if (options.display_every < 1) throw std::invalid_argument("display_every must be at least 1");
  if (!std::ranges::all_of(options.callbacks, [](const Callback& c) { return c != nullptr; })) {
    throw std::invalid_argument("one of the callbacks is an empty function");
  }
}

std::string counted(int count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Trainer::Parts Trainer::build(const Replica& replica, const Adam& optimizer,
                              const CompileOptions& options) {
  Communicator& ranks = replica.runtime.communicator();
  std::unique_ptr<Parts> parts;
  together(ranks, [&] {
    parts = std::make_unique<Parts>(
        Parts{{replica, options}, {replica, options.metrics}, {optimizer, replica.parameters}});
  });
  std::vector<bool> pointwise;
  for (const Term& term : parts->loss.terms()) pointwise.push_back(term.is_pointwise());
  require_same(
      ranks,
      fmt::format("terms {} (pointwise: {}), weights {}, metrics {} and Adam {}",
                  parts->loss.names(), pointwise, parts->loss.weights(), parts->metrics.names(),
                  std::array{optimizer.lr, optimizer.beta1, optimizer.beta2, optimizer.epsilon}));
  return std::move(*parts);
}

Trainer::Trainer(Replica& replica, const Adam& optimizer, const CompileOptions& options)
    : replica_(replica),
      ranks_(replica.runtime.communicator()),
      parts_(build(replica, optimizer, options)),
      exchange_(ranks_, replica.parameters, std::ssize(parts_.loss.names())),
      last_finite_{.parameters = replica.parameters.clone(), .step = replica.step},
      best_{.parameters = replica.parameters.clone(), .step = replica.step} {
  announce();
}

std::string Trainer::engine() const {
  const std::vector<Term>& terms = parts_.loss.terms();
  if (std::ranges::all_of(terms, &Term::on_taylor)) return "taylor";
  return std::ranges::any_of(terms, &Term::on_taylor) ? "mixed" : "autograd";
}

void Trainer::announce() const {
  std::ostream* log = replica_.options.log;
  if (log == nullptr) return;
  for (const Term& term : parts_.loss.terms()) {
    if (!term.remark().empty()) *log << "pinn: " << term.remark() << '\n';
  }
  *log << fmt::format("pinn: {} engine{}, {}, {} weights, {} points, {} of {}\n", engine(),
                      engine() == "autograd" ? "" : fmt::format(" ({})", chosen_kernel().name),
                      replica_.options.precision == Precision::float64 ? "float64" : "float32",
                      replica_.parameters.numel(), replica_.sampler.collocation().size,
                      counted(ranks_.size(), "rank"), counted(replica_.runtime.threads(), "thread"))
       << std::flush;
}

void Trainer::require_idle(std::string_view action) const {
  if (training_) throw std::logic_error(fmt::format("a callback cannot call {}", action));
}

TrainResult Trainer::train(const TrainOptions& options) {
  require_idle("train");
  TrainResult result{.history = {parts_.loss.names(), parts_.metrics.names()}};
  std::unique_ptr<Progress> progress;
  together(ranks_, [&] {
    check(options);
    progress = std::make_unique<Progress>(replica_.options.log, result.history, options.iterations);
  });
  require_same(ranks_, fmt::format("{} iterations from step {}, shown every {}", options.iterations,
                                   replica_.step, options.display_every));
  training_ = true;
  const auto on_exit = c10::make_scope_exit([&] { training_ = false; });
  const Stopwatch whole;
  take_steps(options, *progress, result);
  result.best_loss = best_.loss;
  result.best_step = best_.step;
  result.seconds = whole.seconds();
  return result;
}

void Trainer::take_steps(const TrainOptions& options, Progress& progress, TrainResult& result) {
  const Tensor& gradient = exchange_.gradient();
  std::vector<double> step_seconds;
  News news;
  for (std::int64_t& done = result.iterations;; ++done) {
    const Stopwatch before_evaluation;
    const bool is_last = done == options.iterations;
    gradient.zero_();
    const News all = is_last
                         ? exchange_.sum(with_losses(news, Split::train))
                         : exchange_.sum_with_gradient(with_losses(news, Split::train, gradient));
    const std::vector<double>& losses = all.losses;
    require_finite(losses);
    result.final_loss = std::accumulate(losses.begin(), losses.end(), 0.0);
    remember(result.final_loss);
    const double seconds_so_far = before_evaluation.seconds();

    if (done == 0 || is_last || all.stop || replica_.step % options.display_every == 0) {
      result.history.evaluations.push_back(evaluation_with(losses));
      progress.evaluated();
    }
    if (is_last || all.stop) break;

    const Stopwatch after_evaluation;
    const std::int64_t since_best = std::min(replica_.step - best_.step, done);
    parts_.optimizer.update(replica_.parameters, gradient);
    news = call_back(options.callbacks, {++replica_.step, losses, since_best});
    progress.stepped(done + 1, losses);
    step_seconds.push_back(seconds_so_far + after_evaluation.seconds());
  }
  result.seconds_per_step = median(std::move(step_seconds));
}

News Trainer::with_losses(News news, Split split, const Tensor& gradient) {
  if (!news.failure) {
    news.failure = attempt([&] { news.losses = parts_.loss.evaluate(split, gradient); });
  }
  return news;
}

std::vector<double> Trainer::losses_on(Split split) {
  return exchange_.sum(with_losses({}, split)).losses;
}

Evaluation Trainer::evaluation_with(std::vector<double> train_losses) {
  return {.step = replica_.step,
          .train_losses = std::move(train_losses),
          .test_losses = losses_on(Split::test),
          .metrics = parts_.metrics.evaluate()};
}

Evaluation Trainer::evaluate() { return evaluation_with(losses_on(Split::train)); }

void Trainer::require_finite(const std::vector<double>& losses) {
  const auto bad =
      std::ranges::find_if_not(losses, [](double loss) { return std::isfinite(loss); });
  std::string fault;
  if (bad != losses.end()) {
    fault = fmt::format("the loss term \"{}\" is {}", parts_.loss.names()[bad - losses.begin()],
                        std::abs(*bad));
  } else if (!std::isfinite(exchange_.gradient().sum().item<double>())) {
    fault = "the gradient of the loss is not finite";
  } else {
    return;
  }
  const std::int64_t step = replica_.step;
  if (bad != losses.end() && std::isfinite(last_finite_.loss)) go_back_to(last_finite_);
  throw NonFiniteLoss(fmt::format("{} at step {}; the model keeps the weights of step {}", fault,
                                  step, replica_.step));
}

void Trainer::remember(double loss) {
  const auto take = [&](Snapshot& snapshot) {
    snapshot = {snapshot.parameters.copy_(replica_.parameters), replica_.step, loss};
  };
  take(last_finite_);
  if (loss < best_.loss) take(best_);
}

/// The optimiser's memory belongs to the weights that are given up.
void Trainer::go_back_to(const Snapshot& snapshot) {
  if (replica_.parameters.equal(snapshot.parameters)) return;
  replica_.parameters.copy_(snapshot.parameters);
  replica_.step = snapshot.step;
  parts_.optimizer.reset();
}

void Trainer::restore_best() {
  require_idle("restore_best");
  if (std::isfinite(best_.loss)) go_back_to(best_);
}

News Trainer::call_back(const std::vector<Callback>& callbacks, Step step) {
  const std::exception_ptr failure = attempt([&] {
    for (const Callback& callback : callbacks) callback(step);
    if (step.interior_) replica_.sampler.redraw(Region::interior);
    if (step.boundary_) replica_.sampler.redraw(Region::boundary);
    if (step.interior_ || step.boundary_) parts_.loss.load_points();
  });
  return {.stop = step.stop_,
          .resampled_interior = step.interior_,
          .resampled_boundary = step.boundary_,
          .failure = failure};
}

}  // namespace pinn::detail
