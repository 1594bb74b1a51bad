#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn {

namespace detail {
class Run;
}

/// The step that has just been taken, as a callback sees it. All ranks see the same numbers.
/// On a GPU, asking for a loss or for `since_best` waits for the step to finish.
class Step {
 public:
  /// The step's number, counted from 1 over all calls of `train`.
  [[nodiscard]] std::int64_t number() const { return number_; }
  /// The weighted terms of the loss that the step descended, and their sum.
  [[nodiscard]] std::span<const double> losses() const { return figures().losses; }
  [[nodiscard]] double loss() const;
  /// Steps since the loss was at its lowest, within this call of `train`.
  [[nodiscard]] std::int64_t since_best() const { return figures().since_best; }

  /// Ends training on all ranks before another step, even if one rank alone asks.
  void stop() { stop_ = true; }
  /// Draws new points for the next step. Every rank must ask.
  void resample(Region region) { (region == Region::interior ? interior_ : boundary_) = true; }

 private:
  friend class detail::Run;

  struct Figures {
    std::vector<double> losses;
    std::int64_t since_best = 0;
  };

  Step(std::int64_t number, std::function<Figures()> fetch)
      : number_(number), fetch_(std::move(fetch)) {}

  [[nodiscard]] const Figures& figures() const;

  std::int64_t number_;
  std::function<Figures()> fetch_;
  mutable std::optional<Figures> figures_;
  bool stop_ = false;
  bool interior_ = false;
  bool boundary_ = false;
};

/// Called after every step, once on each rank, on the thread that called `train`.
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
