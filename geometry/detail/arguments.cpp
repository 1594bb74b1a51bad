#include <cmath>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/geometry/detail/arguments.hpp>

namespace pinn::detail {

Vector checked_point(const std::vector<double>& x, int dim, std::string_view what) {
  Vector point = Vector::Map(x.data(), std::ssize(x));
  if (point.size() == dim && point.allFinite()) return point;
  throw std::invalid_argument(
      fmt::format("{} needs {} finite coordinates, but is ({})", what, dim, fmt::join(x, ", ")));
}

Bounds checked_bounds(const std::vector<double>& lower, const std::vector<double>& upper,
                      std::string_view what) {
  const auto refuse = [&](std::string_view why) {
    return std::invalid_argument(fmt::format("cannot make {} from ({}) to ({}): {}", what,
                                             fmt::join(lower, ", "), fmt::join(upper, ", "), why));
  };
  if (lower.empty() || lower.size() != upper.size()) {
    throw refuse("both corners need the same number of coordinates, at least one");
  }
  Bounds bounds{.lower = Vector::Map(lower.data(), std::ssize(lower)),
                .upper = Vector::Map(upper.data(), std::ssize(upper))};
  const Vector sides = bounds.upper - bounds.lower;
  if (!sides.allFinite()) throw refuse("the bounds must be finite");
  if (sides.minCoeff() <= 0) throw refuse("each lower bound must be under its upper bound");
  return bounds;
}

double checked_finite(double value, std::string_view what) {
  if (std::isfinite(value)) return value;
  throw std::invalid_argument(fmt::format("{} must be finite, but is {}", what, value));
}

double checked_positive(double value, std::string_view what) {
  if (checked_finite(value, what) > 0) return value;
  throw std::invalid_argument(fmt::format("{} must be positive, but is {}", what, value));
}

}  // namespace pinn::detail
