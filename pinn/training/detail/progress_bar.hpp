#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <ostream>
#include <string>

namespace pinn::detail {

/// The last line of a log, which is drawn again up to ten times a second. The environment variable
/// PINN_PROGRESS, "bar" or "lines", overrides whether there is one.
class ProgressBar {
 public:
  /// Steps count from `first` to `last`. The bar also fills as `time_limit` runs out, unless that
  /// is 0. It is drawn if `log` is not null, and a person `is_watching`.
  ProgressBar(std::ostream* log, bool is_watching, std::int64_t first, std::int64_t last,
              double time_limit);

  /// `figures` is called only to draw, and gives the end of the line.
  void stepped(std::int64_t done, const std::function<std::string()>& figures);
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  void overwrite(const std::string& line, const char* end) const;

  std::ostream* log_;
  double first_;
  double last_;
  double time_limit_;
  /// The length of the longest line since the bar was erased.
  std::size_t shown_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace pinn::detail
