// Each chosen piece of the boundary gets a term that vanishes on it alone, and the terms are
// merged. A piece's carrier will do if it meets the shape nowhere else. If it does, it is trimmed
// to the piece in the plane; in space, the shape's R-function takes over.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include <pinn/geometry/detail/cutting.hpp>
#include <pinn/geometry/detail/distance_factor.hpp>
#include <pinn/geometry/detail/sampling.hpp>
#include <pinn/geometry/detail/term.hpp>

namespace pinn::detail {
namespace {

using std::numbers::pi;
using Marks = std::vector<Vector>;

/// Returns points in order along a curve, at most about `spacing` apart. They include the curve's
/// two ends if `ends` is set.
Marks marks_along(const Chart& curve, double spacing, bool ends) {
  const double fewest = curve.straight > 0 ? 4 : 128;
  const auto steps = static_cast<int>(std::clamp(curve.sides[0] / spacing, fewest, 512.0));
  Marks marks(ends ? steps + 1 : steps);
  for (int k = 0; k < std::ssize(marks); ++k) {
    marks[k] = curve.map(Vector::Constant(1, (k + (ends ? 0 : 0.5)) / steps));
  }
  return marks;
}

Marks marks_on(const Chart& chart, double spacing, bool ends) {
  const Eigen::Index axes = chart.sides.size();
  if (axes == 0) return {chart.map(Vector())};
  if (axes == 1) return marks_along(chart, spacing, ends);
  const double wanted = axes == 2 ? 1024 : 8;
  const Points places = probes(axes, std::llround(std::min(wanted / chart.kept, 32768.0)));
  Marks marks;
  for (const auto u : places.rowwise()) {
    Vector x = chart.map(u);
    if (chart.keeps(u, x)) marks.push_back(std::move(x));
  }
  return marks;
}

Marks marks_on(const Atlas& atlas, double spacing, bool ends) {
  Marks all;
  for (const Chart& chart : atlas.charts) {
    for (Vector& x : marks_on(chart, spacing, ends)) all.push_back(std::move(x));
  }
  return all;
}

double shortest_side(const Atlas& atlas, double at_most) {
  for (const Chart& chart : atlas.charts) {
    for (const double side : chart.sides) at_most = std::min(at_most, side);
  }
  return at_most;
}

/// Builds a distance factor piece by piece. Lengths are in units of the shape's thickness.
class Builder {
 public:
  Builder(const Shape& shape, const Atlas& chosen, const Atlas& rest)
      : shape_(shape),
        x_(FormulaTerm::coordinates(shape.dim())),
        size_(shape.thickness()),
        spacing_(shortest_side(chosen, size_) / 4),
        rounding_(std::clamp(spacing_ / size_, 1e-3, 1e-2) * std::min(3.0 / shape.dim(), 1.0)),
        zero_(1e-10 + 16 * shape.reach() / size_),
        boundary_(marks_on(chosen, spacing_, true)),
        rest_(marks_on(rest, spacing_, false)) {
    for (Vector& x : marks_on(rest, spacing_, true)) boundary_.push_back(std::move(x));
  }

  /// Adds the term of a piece. Returns false if it needs trimming, and is not a curve.
  bool add(const Chart& piece) {
    const Carrier carrier = shape_.carrier(piece.face);
    const FormulaTerm level = carrier.level(x_) / size_;
    if (is_covered(piece) || add_whole(level)) return true;
    if (shape_.dim() != 2) return false;
    is_mild_ = false;
    if (!is_closed(piece)) {
      terms_.push_back(trimmed(level, extent_of(piece, carrier.center, level)));
      return true;
    }
    for (const double from : {0.0, 0.5}) {
      const Chart half = windowed(piece, 0, from, from + 0.5);
      terms_.push_back(trimmed(level, extent_of(half, carrier.center, level)));
    }
    return true;
  }

  /// Two mild terms multiply, and so do a few large faces of a primitive. Any other product may be
  /// tiny in places, so its terms merge as fg/√(f² + g²), which follows the smallest.
  [[nodiscard]] FormulaTerm merged() const {
    const bool is_plain = shape_.depth() == 0 && spacing_ > size_ / 12;
    const bool multiply = is_mild_ && terms_.size() <= (is_plain ? 6U : 2U);
    FormulaTerm f = terms_[0];
    for (const FormulaTerm& g : std::span(terms_).subspan(1)) {
      f = multiply ? f * g : f * g / sqrt(square(f) + square(g) + rounding_ * rounding_);
    }
    return f;
  }

  [[nodiscard]] FormulaTerm r_function() const { return shape_.level(x_) / size_; }

 private:
  [[nodiscard]] bool is_covered(const Chart& piece) const {
    const Marks marks = marks_on(piece, size_, false);
    return std::ranges::any_of(whole_, [&](const Formula& f) {
      return std::ranges::all_of(marks, [&](const Vector& x) { return f(x) <= zero_; });
    });
  }

  bool add_whole(const FormulaTerm& level) {
    const Formula f = level.formula();
    const auto any = [&](const Marks& marks, auto test) {
      return std::ranges::any_of(marks, [&](const Vector& x) { return test(f(x)); });
    };
    if (any(boundary_, [&](double value) { return value < -zero_; })) return false;
    if (any(rest_, [&](double value) { return value <= zero_; })) return false;
    const double diagonal = (shape_.bounds().upper - shape_.bounds().lower).norm() / size_;
    if (any(boundary_, [&](double value) { return value > 2 * diagonal; })) is_mild_ = false;
    whole_.push_back(f);
    terms_.push_back(level);
    return true;
  }

  /// Returns a term that, along the carrier, is positive on the piece and negative beyond its ends.
  [[nodiscard]] FormulaTerm extent_of(const Chart& piece, const Vector& center,
                                      const FormulaTerm& level) const {
    const Marks marks = marks_along(piece, size_, true);
    if (center.size() == 0) {
      const Vector chord = marks.back() - marks.front();
      return along(x_, marks.front(), chord / chord.squaredNorm()) *
             along(x_, marks.back(), -chord.normalized() / size_);
    }
    const auto bearing = [&](const Vector& x) {
      return std::atan2(x[1] - center[1], x[0] - center[0]);
    };
    double half = 0;  // half the angle that the piece subtends at the centre
    for (std::size_t k = 1; k < marks.size(); ++k) {
      half += std::remainder(bearing(marks[k]) - bearing(marks[k - 1]), 2 * pi) / 2;
    }
    const double middle = bearing(marks.front()) + half;
    const FormulaTerm dx = (x_[0] - center[0]) / size_;
    const FormulaTerm dy = (x_[1] - center[1]) / size_;
    const FormulaTerm radius = sqrt(square(dx) + square(dy) + square(level));
    return (dx * std::cos(middle) + dy * std::sin(middle) - radius * std::cos(half)) /
           std::sin(std::min(std::abs(half), pi / 2));
  }

  /// In the plane of (extent, level) the piece is the ray at angle 0, so angle × radius vanishes on
  /// it alone and, unlike a distance, is smooth across it. The angle must jump somewhere: it does
  /// so just outside the piece, before any other part of the shape.
  [[nodiscard]] FormulaTerm trimmed(const FormulaTerm& level, const FormulaTerm& extent) const {
    const Formula f = level.formula();
    const Formula t = extent.formula();
    double gap = 1;
    for (const Vector& x : boundary_) {
      if (const double depth = -f(x); depth > zero_) gap = std::min(gap, std::atan2(depth, t(x)));
    }
    const double turn = pi - gap / 2;
    const FormulaTerm shifted = extent + 1e-6;  // atan2 has no derivative at the origin
    const FormulaTerm angle = turn + atan2(level * std::cos(turn) - shifted * std::sin(turn),
                                           shifted * std::cos(turn) + level * std::sin(turn));
    const FormulaTerm s = square(level) + square(extent);
    return angle * s / sqrt(s + rounding_ * rounding_);
  }

  const Shape& shape_;
  std::vector<FormulaTerm> x_;
  double size_;
  double spacing_;
  /// The length over which corners are rounded off. In many dimensions most points are near one.
  double rounding_;
  /// The threshold under which a level counts as zero.
  double zero_;
  Marks boundary_;
  Marks rest_;
  std::vector<FormulaTerm> terms_;
  /// The carriers among the terms that were not trimmed.
  std::vector<Formula> whole_;
  /// Whether no term is trimmed, or grows much faster than a distance.
  bool is_mild_ = true;
};

Formula scaled_to_one(const FormulaTerm& factor, const Shape& shape) {
  const Formula f = factor.formula();
  const Points points = sample_in(shape.interior(), shape.dim(),
                                  {.total = 1023, .sequence = Sequence::sobol}, {0, 1023});
  double highest = 0;
  for (const auto x : points.rowwise()) highest = std::max(highest, f(x));
  return (factor / highest).formula();
}

}  // namespace

Formula distance_factor(const Shape& shape, const Atlas& chosen, const Atlas& rest) {
  if (!shape.is_solid()) throw std::invalid_argument("a PointCloud has no distance factor");
  Builder builder(shape, chosen, rest);
  if (std::ranges::all_of(chosen.charts, [&](const Chart& piece) { return builder.add(piece); })) {
    return scaled_to_one(builder.merged(), shape);
  }
  if (rest.charts.empty()) return scaled_to_one(builder.r_function(), shape);
  throw std::invalid_argument(
      "cannot make a distance factor for these parts: if extended, one of their faces would meet "
      "the shape elsewhere, which is handled only in two dimensions or for the whole boundary");
}

}  // namespace pinn::detail
