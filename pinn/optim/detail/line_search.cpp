#include <algorithm>
#include <cmath>

#include <pinn/optim/detail/line_search.hpp>

namespace pinn::detail {
namespace {

constexpr double decrease = 1e-4;
constexpr double curvature = 0.9;

/// The minimum of the cubic through two probes; NaN if it has none.
double cubic_minimum(const Probe& a, const Probe& b) {
  const double bend = a.slope + b.slope - 3 * (a.value - b.value) / (a.length - b.length);
  const double root =
      std::copysign(std::sqrt(bend * bend - a.slope * b.slope), b.length - a.length);
  return b.length -
         (b.length - a.length) * (b.slope + root - bend) / (b.slope - a.slope + 2 * root);
}

/// Returns the next length to try within a bracket. It keeps clear of both ends, so that the
/// bracket shrinks.
double between(const Probe& low, const Probe& high) {
  const double width = high.length - low.length;
  if (!std::isfinite(high.value)) return low.length + 0.1 * width;
  const double share = (cubic_minimum(low, high) - low.length) / width;
  return low.length + width * (std::isfinite(share) ? std::clamp(share, 0.1, 0.9) : 0.5);
}

double beyond(const Probe& before, const Probe& last) {
  const double factor = cubic_minimum(before, last) / last.length;
  return last.length * (factor > 1 ? std::clamp(factor, 1.5, 10.0) : 10);
}

}  // namespace

std::optional<Probe> wolfe_search(const std::function<Probe(double length)>& probe,
                                  const Probe& start, double first_length, int budget) {
  // `low` is the best probe so far. Once there is a `high`, an acceptable length lies between them.
  Probe low = start;
  std::optional<Probe> high;
  for (double length = first_length; budget > 0; --budget) {
    const Probe tried = probe(length);
    const Probe before = low;
    if (tried.value > start.value + decrease * length * start.slope || tried.value >= low.value) {
      high = tried;
    } else if (std::abs(tried.slope) <= -curvature * start.slope) {
      return tried;
    } else {
      if (tried.slope * (high ? high->length - low.length : 1) >= 0) high = low;
      low = tried;
    }
    length = high ? between(low, *high) : beyond(before, low);
    // What is left to gain within the bracket is lost in the rounding of the value.
    if (high && start.value + (std::abs(high->length - low.length) * start.slope) == start.value) {
      break;
    }
  }
  return low.length > 0 ? std::optional(low) : std::nullopt;
}

}  // namespace pinn::detail
