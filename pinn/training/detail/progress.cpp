#include <iostream>
#include <numeric>

#include <fmt/format.h>
#include <unistd.h>

#include <pinn/training/detail/progress.hpp>

namespace pinn::detail {
namespace {

double sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

Progress::Progress(std::ostream* log, const History& history, std::int64_t first, std::int64_t last,
                   double time_limit)
    : log_(log),
      history_(history),
      bar_(log, log == &std::cout && isatty(STDOUT_FILENO) != 0, first, last, time_limit) {}

Progress::~Progress() { bar_.erase(); }

/// Formats the loss and its terms, then the newest metrics and variables.
std::string Progress::figures(std::span<const double> losses) const {
  std::string text = fmt::format("loss {:.2e}", sum(losses));
  for (std::size_t i = 0; losses.size() > 1 && i < losses.size(); ++i) {
    text += fmt::format("  {} {:.2e}", history_.loss_names[i], losses[i]);
  }
  const std::vector<double>& metrics = newest_.metrics;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    text += fmt::format("  {} {:.2e}", history_.metric_names[i], metrics[i]);
  }
  for (std::size_t i = 0; i < newest_.variables.size(); ++i) {
    text += fmt::format("  {} {:.6g}", history_.variable_names[i], newest_.variables[i]);
  }
  return text;
}

void Progress::evaluated(const Evaluation& evaluation) {
  newest_ = evaluation;
  if (log_ == nullptr) return;
  bar_.erase();
  *log_ << fmt::format("step {:>6}  {}  test loss {:.2e}\n", evaluation.step,
                       figures(evaluation.train_losses), sum(evaluation.test_losses))
        << std::flush;
}

void Progress::stepped(std::int64_t done, const std::function<std::vector<double>()>& losses) {
  bar_.stepped(done, [&] {
    const std::vector<double> fresh = losses();
    return figures(fresh.empty() ? newest_.train_losses : fresh);
  });
}

}  // namespace pinn::detail
