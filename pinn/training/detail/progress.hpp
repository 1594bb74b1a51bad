#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <ostream>
#include <span>
#include <string>

#include <pinn/training/history.hpp>

namespace pinn::detail {

/// Reports one call of `train`: a line for each evaluation and, on a terminal, a bar below them.
/// The environment variable PINN_PROGRESS, "bar" or "lines", overrides the test for a terminal.
class Progress {
 public:
  /// `log` may be null. `history` supplies the names. Steps count from `first` to `last`.
  Progress(std::ostream* log, const History& history, std::int64_t first, std::int64_t last);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void evaluated(const Evaluation& evaluation);
  /// `losses` is called only to draw the bar. If it gives none, the last evaluation's are shown.
  void stepped(std::int64_t done, const std::function<std::vector<double>()>& losses);

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string figures(std::span<const double> losses) const;
  void erase_bar();

  std::ostream* log_;
  const History& history_;
  Evaluation newest_;
  std::int64_t first_;
  std::int64_t last_;
  bool with_bar_;
  bool bar_is_shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace pinn::detail
