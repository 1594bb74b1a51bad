#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include <pinn/detail/support/names.hpp>
#include <pinn/training/detail/progress.hpp>

namespace pinn::detail {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";
// A bar that wrapped could not be erased, so wrapping is off while it is drawn.
constexpr std::string_view wrap_off = "\x1b[?7l";
constexpr std::string_view wrap_on = "\x1b[?7h";

bool wants_bar(const std::ostream* log) {
  static constexpr Names<bool, 2> choices{{{"bar", true}, {"lines", false}}};
  if (log == nullptr) return false;
  if (const char* choice = std::getenv("PINN_PROGRESS")) {
    return value_named(choices, choice, "PINN_PROGRESS");
  }
  return log == &std::cout && isatty(STDOUT_FILENO) != 0;
}

double sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

std::string duration_of(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

Progress::Progress(std::ostream* log, const History& history, std::int64_t first, std::int64_t last)
    : log_(log), history_(history), first_(first), last_(last), with_bar_(wants_bar(log)) {}

Progress::~Progress() { erase_bar(); }

void Progress::erase_bar() {
  if (std::exchange(bar_is_shown_, false)) *log_ << erase_line << std::flush;
}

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
  erase_bar();
  *log_ << fmt::format("step {:>6}  {}  test loss {:.2e}\n", evaluation.step,
                       figures(evaluation.train_losses), sum(evaluation.test_losses))
        << std::flush;
}

void Progress::stepped(std::int64_t done, const std::function<std::vector<double>()>& losses) {
  const Clock::time_point now = Clock::now();
  if (!with_bar_ || (bar_is_shown_ && now - drawn_ < std::chrono::milliseconds(100))) return;
  constexpr int width = 12;
  const double fraction = static_cast<double>(done) / static_cast<double>(last_);
  const std::vector<double> fresh = losses();
  const double elapsed = std::chrono::duration<double>(now - start_).count();
  const double left =
      elapsed * static_cast<double>(last_ - done) / static_cast<double>(done - first_);
  *log_ << fmt::format("{}{}[{:.<{}}] {:3.0f}%  {} left  {}{}", erase_line, wrap_off,
                       std::string(static_cast<std::size_t>(fraction * width), '#'), width,
                       100 * fraction, duration_of(left),
                       figures(fresh.empty() ? newest_.train_losses : fresh), wrap_on)
        << std::flush;
  drawn_ = now;
  bar_is_shown_ = true;
}

}  // namespace pinn::detail
