#pragma once

#include <functional>
#include <optional>

namespace pinn::detail {

/// A function of the step length, and its derivative, at one length. `value` may be infinite.
struct Probe {
  double length = 0;
  double value = 0;
  double slope = 0;
};

/// Looks for a length that meets the strong Wolfe conditions with the constants 1e-4 and 0.9, by
/// bracketing and cubic interpolation (Nocedal and Wright, algorithms 3.5 and 3.6). When its
/// `budget` of probes or the precision runs out, it settles for a sufficient decrease, if it saw
/// one.
[[nodiscard]] std::optional<Probe> wolfe_search(const std::function<Probe(double length)>& probe,
                                                const Probe& start, double first_length,
                                                int budget);

}  // namespace pinn::detail
