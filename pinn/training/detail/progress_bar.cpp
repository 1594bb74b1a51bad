#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>

#include <fmt/format.h>

#include <pinn/detail/support/names.hpp>
#include <pinn/training/detail/progress_bar.hpp>

namespace pinn::detail {
namespace {

bool wants_bar(bool is_watching) {
  static constexpr Names<bool, 2> choices{{{"bar", true}, {"lines", false}}};
  const char* choice = std::getenv("PINN_PROGRESS");
  return choice != nullptr ? value_named(choices, choice, "PINN_PROGRESS") : is_watching;
}

std::string duration_of(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ProgressBar::ProgressBar(std::ostream* log, bool is_watching, std::int64_t first, std::int64_t last,
                         double time_limit)
    : log_(wants_bar(is_watching) ? log : nullptr),
      first_(static_cast<double>(first)),
      last_(static_cast<double>(last)),
      time_limit_(time_limit) {}

/// A notebook understands carriage returns alone. A terminal could not erase a line that wrapped,
/// so wrapping is off there while the line is written.
void ProgressBar::overwrite(const std::string& line, const char* end) const {
  const bool is_terminal = log_ == &std::cout;
  *log_ << '\r' << (is_terminal ? "\x1b[?7l" : "") << line << std::string(shown_ - line.size(), ' ')
        << (is_terminal ? "\x1b[?7h" : "") << end << std::flush;
}

void ProgressBar::stepped(std::int64_t done, const std::function<std::string()>& figures) {
  const Clock::time_point now = Clock::now();
  if (log_ == nullptr || now - drawn_ < std::chrono::milliseconds(100)) return;
  constexpr int width = 12;
  const double elapsed = std::chrono::duration<double>(now - start_).count();
  const double of_time = time_limit_ > 0 ? std::min(elapsed / time_limit_, 1.0) : 0;
  const auto steps = static_cast<double>(done);
  const double fraction = std::max(std::min(steps / last_, 1.0), of_time);
  const double of_this_call = std::clamp((steps - first_) / (last_ - first_), of_time, 1.0);
  const std::string line =
      fmt::format("[{:.<{}}] {:3.0f}%  {} left  {}",
                  std::string(static_cast<std::size_t>(fraction * width), '#'), width,
                  100 * fraction, duration_of(elapsed / of_this_call - elapsed), figures());
  shown_ = std::max(shown_, line.size());
  overwrite(line, "");
  drawn_ = now;
}

void ProgressBar::erase() {
  if (shown_ == 0) return;
  overwrite("", "\r");
  shown_ = 0;
  drawn_ = {};
}

}  // namespace pinn::detail
