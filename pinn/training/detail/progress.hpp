#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <span>
#include <string>

#include <pinn/training/detail/progress_bar.hpp>
#include <pinn/training/history.hpp>

namespace pinn::detail {

/// Reports one call of `train`: a line for each evaluation and, on a terminal, a bar below them.
class Progress {
 public:
  /// `log` may be null. `history` supplies the names. The rest are as for a `ProgressBar`.
  Progress(std::ostream* log, const History& history, std::int64_t first, std::int64_t last,
           double time_limit);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void evaluated(const Evaluation& evaluation);
  /// `losses` is called only to draw the bar. If it gives none, the last evaluation's are shown.
  void stepped(std::int64_t done, const std::function<std::vector<double>()>& losses);

 private:
  [[nodiscard]] std::string figures(std::span<const double> losses) const;

  std::ostream* log_;
  const History& history_;
  Evaluation newest_;
  ProgressBar bar_;
};

}  // namespace pinn::detail
