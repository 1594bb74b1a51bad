// Networks that each solve a window of time, and the one solution that they make together.
#pragma once

#include <optional>
#include <vector>

#include <pinn/training/detail/solve/restart.hpp>
#include <pinn/training/detail/solve/solver.hpp>

namespace pinn::detail {

/// A network that has a window's times as its support. A window starts a little before the one
/// before it ends.
struct Window {
  double start = 0;
  double end = 0;
  Network network;

  [[nodiscard]] double length() const { return end - start; }
};

/// A window, with what its solver has found out.
struct SolvedWindow : Window {
  Outcome outcome;
  Counts counts;
  /// How many times as long a step would take with a wider network, if there may be one.
  std::optional<double> slowing;

  [[nodiscard]] Past past() const;
  /// Returns the fewest points that the next window starts with. An easy window gets many, since it
  /// overfits as its loss nears rounding. They would slow every later step, and so keep the
  /// networks narrow, if all were handed on.
  [[nodiscard]] Counts counts_for_next() const;
  /// Returns how far the solution moves from the start to the end, relative to its spread.
  [[nodiscard]] double change(const Geometry& geometry) const;
};

/// Returns the largest error of any output that the window has not inherited.
[[nodiscard]] double own_error_of(const SolvedWindow& window);

/// Returns the geometry's bounds, with the time from `start` to `end`.
[[nodiscard]] Bounds during(const Geometry& geometry, double start, double end);

/// Returns the window from `start` to `end`, with a network that runs back through `other` from
/// `start` on. So it begins with the right values, and its neurons stay in the range that they were
/// trained on. Carried forwards, they would saturate within a few windows.
[[nodiscard]] Window mirrored(const Window& other, const Geometry& geometry, double start,
                              double end);

/// Returns the network that fades from each window into the next.
[[nodiscard]] Network network_of(const std::vector<SolvedWindow>& windows,
                                 const Geometry& geometry);
/// Takes such a network apart again.
[[nodiscard]] std::vector<Window> windows_of(const Network& network, const Geometry& geometry);

/// Returns the estimate for the whole span of time.
[[nodiscard]] Estimate estimate_of(const std::vector<SolvedWindow>& windows);

}  // namespace pinn::detail
