#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace pinn::detail {

/// The times of any number of steps, in bounded memory.
class StepTimes {
 public:
  void add(double seconds) {
    total_ += seconds;
    if (count_++ % stride_ == 0) sample_.push_back(seconds);
    if (sample_.size() < most_kept) return;
    for (std::size_t i = 0; i < most_kept / thinning; ++i) sample_[i] = sample_[i * thinning];
    sample_.resize(most_kept / thinning);
    stride_ *= thinning;
  }

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] double total() const { return total_; }

  /// Returns the median time of a step, or 0 if there are none. Past 6,000 steps, it is that of an
  /// evenly spaced sample.
  [[nodiscard]] double median() const {
    if (sample_.empty()) return 0;
    std::vector<double> values = sample_;
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  }

 private:
  /// The periods that users give to slow callbacks are seldom powers of 3.
  static constexpr std::size_t thinning = 3;
  static constexpr std::size_t most_kept = 6000;

  std::int64_t count_ = 0;
  std::int64_t stride_ = 1;
  double total_ = 0;
  std::vector<double> sample_;
};

}  // namespace pinn::detail
