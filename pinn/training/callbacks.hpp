#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include <pinn/geometry/geometry.hpp>

namespace pinn {

namespace detail {
class Trainer;
}

/// The step that has just been taken, as a callback sees it. All ranks see the same numbers.
class Step {
 public:
  /// Counts from 1, over all calls of `train`.
  [[nodiscard]] std::int64_t number() const { return number_; }
  /// The weighted terms of the loss that the step descended, and their sum.
  [[nodiscard]] std::span<const double> losses() const { return losses_; }
  [[nodiscard]] double loss() const;
  /// Steps since the loss was at its lowest, within this call of `train`.
  [[nodiscard]] std::int64_t since_best() const { return since_best_; }

  /// Ends training on all ranks before another step, even if one rank alone asks.
  void stop() { stop_ = true; }
  /// Draws new points for the next step. Every rank must ask.
  void resample(Region region) { (region == Region::interior ? interior_ : boundary_) = true; }

 private:
  friend class detail::Trainer;
  Step(std::int64_t number, std::span<const double> losses, std::int64_t since_best)
      : number_(number), losses_(losses), since_best_(since_best) {}

  std::int64_t number_;
  std::span<const double> losses_;
  std::int64_t since_best_;
  bool stop_ = false;
  bool interior_ = false;
  bool boundary_ = false;
};

/// Called on every rank after every step.
using Callback = std::function<void(Step&)>;

/// Draws new points every `period` steps; never, if that is 0.
struct Resampler {
  std::int64_t period = 100;
  bool interior = true;
  bool boundary = false;

  void operator()(Step& step) const;
};

/// Stops once the training loss has gone `patience` steps without a new low.
struct EarlyStopping {
  std::int64_t patience = 1000;

  void operator()(Step& step) const;
};

}  // namespace pinn
