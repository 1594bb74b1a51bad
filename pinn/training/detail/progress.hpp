#pragma once

#include <chrono>
#include <cstdint>
#include <ostream>
#include <span>
#include <string>

#include <pinn/training/history.hpp>

namespace pinn::detail {

/// Reports one call of `train`: a line for each evaluation and, on a terminal, a bar below them.
/// The environment variable PINN_PROGRESS, "bar" or "lines", overrides the test for a terminal.
class Progress {
 public:
  /// `log` may be null. `history` supplies names and evaluations as it grows.
  Progress(std::ostream* log, const History& history, std::int64_t iterations);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// Prints the history's newest evaluation.
  void evaluated();
  void stepped(std::int64_t done, std::span<const double> losses);

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string figures(std::span<const double> losses) const;
  void erase_bar();

  std::ostream* log_;
  const History& history_;
  std::int64_t iterations_;
  bool with_bar_;
  bool bar_is_shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace pinn::detail
