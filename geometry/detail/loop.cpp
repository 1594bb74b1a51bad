#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <pinn/geometry/detail/loop.hpp>
#include <pinn/geometry/detail/quadrature.hpp>

namespace pinn::detail {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// A function of θ and its first two derivatives.
struct Cost {
  double value = 0;
  double slope = 0;
  double curvature = 0;
};

double speed(const Loop::Jet& p) { return length(p.velocity); }
double sweep(const Loop::Jet& p) { return cross(p.position, p.velocity) / 2; }

/// The minimum between `low`, where the cost falls, and `high`, where it rises: Newton's method,
/// with bisection whenever that leaves the bracket.
template <class Function>
double minimum_between(double low, double high, const Function& cost_at) {
  double angle = (low + high) / 2;
  for (int iteration = 0; iteration < 60; ++iteration) {
    const Cost cost = cost_at(angle);
    (cost.slope <= 0 ? low : high) = angle;
    const double next = angle - cost.slope / cost.curvature;
    if (cost.curvature > 0 && std::abs(next - angle) < 1e-11) return next;
    angle = next > low && next < high ? next : (low + high) / 2;
  }
  return angle;
}

}  // namespace

Loop::Loop(int lowest, std::vector<Complex> coefficients)
    : lowest_(lowest), coefficients_(std::move(coefficients)) {
  const int steps = 16 * static_cast<int>(coefficients_.size());
  nodes_.push_back(at(0));
  for (int i = 1; i <= steps; ++i) add_nodes_up_to(full_turn * i / steps);
  nodes_.back() = nodes_.front();
  nodes_.back().angle = full_turn;
  lengths_ = accumulated(speed);
  areas_ = accumulated(sweep);
}

void Loop::add_nodes_up_to(double angle) {
  for (std::vector<Jet> ahead{at(angle)}; !ahead.empty();) {
    const Jet last = nodes_.back();
    const Jet next = ahead.back();
    const bool bends = dot(last.velocity, next.velocity) < 0.95 * speed(last) * speed(next);
    if (bends && next.angle - last.angle > 1e-12) {
      ahead.push_back(at((last.angle + next.angle) / 2));
    } else {
      nodes_.push_back(next);
      ahead.pop_back();
    }
  }
}

Loop::Jet Loop::at(double angle) const {
  // Horner's rule, towards k = 0 from either end.
  const Complex wave = std::polar(1.0, angle);
  const int highest = lowest_ + static_cast<int>(coefficients_.size()) - 1;
  const auto sum = [&](int from, int step, Complex factor) {
    Jet jet;
    for (int k = from; k != 0; k += step) {
      const Complex c = coefficients_[k - lowest_];
      jet = {.position = (jet.position + c) * factor,
             .velocity = (jet.velocity + Complex(-k * c.imag(), k * c.real())) * factor,
             .acceleration = (jet.acceleration - c * (1.0 * k * k)) * factor};
    }
    return jet;
  };
  const Jet up = sum(highest, -1, wave);
  const Jet down = sum(lowest_, 1, std::conj(wave));
  return {.position = coefficients_[-lowest_] + up.position + down.position,
          .velocity = up.velocity + down.velocity,
          .acceleration = up.acceleration + down.acceleration,
          .angle = angle};
}

template <class Function>
Loop::Jet Loop::cheapest(const Function& cost) const {
  Jet best = nodes_[0];
  bool refined = false;
  for (int i = 0; i + 1 < std::ssize(nodes_); ++i) {
    if (cost(nodes_[i]).slope > 0 || cost(nodes_[i + 1]).slope <= 0) continue;
    const Jet found = at(minimum_between(nodes_[i].angle, nodes_[i + 1].angle,
                                         [&](double angle) { return cost(at(angle)); }));
    if (!std::exchange(refined, true) || cost(found).value < cost(best).value) best = found;
  }
  return best;
}

Loop::Jet Loop::nearest(Complex z) const {
  return cheapest([z](const Jet& p) {
    const Complex gap = p.position - z;
    return Cost{.value = dot(gap, gap) / 2,
                .slope = dot(gap, p.velocity),
                .curvature = dot(p.velocity, p.velocity) + dot(gap, p.acceleration)};
  });
}

double Loop::support(Complex direction) const {
  const Jet farthest = cheapest([direction](const Jet& p) {
    return Cost{.value = -dot(p.position, direction),
                .slope = -dot(p.velocity, direction),
                .curvature = -dot(p.acceleration, direction)};
  });
  return dot(farthest.position, direction);
}

Complex Loop::after_length(double fraction) const { return after(fraction, lengths_, speed); }

Complex Loop::after_area(double fraction) const { return after(fraction, areas_, sweep); }

std::vector<double> Loop::accumulated(Rate rate) const {
  const int panels = std::max(1024, 32 * static_cast<int>(coefficients_.size()));
  const double step = full_turn / panels;
  std::vector<double> sums(panels + 1);
  for (int i = 0; i < panels; ++i) {
    sums[i + 1] =
        sums[i] + integral([&](double a) { return rate(at(a)); }, i * step, (i + 1) * step);
  }
  return sums;
}

Complex Loop::after(double fraction, const std::vector<double>& sums, Rate rate) const {
  const double goal = fraction * sums.back();
  const auto i = std::upper_bound(sums.begin(), sums.end() - 1, goal) - sums.begin() - 1;
  const double step = full_turn / static_cast<double>(sums.size() - 1);
  const double start = step * static_cast<double>(i);
  const auto rate_at = [&](double angle) { return rate(at(angle)); };
  double angle = start + step * (goal - sums[i]) / (sums[i + 1] - sums[i]);
  for (int iteration = 0; iteration < 2; ++iteration) {
    const double excess = sums[i] + integral(rate_at, start, angle) - goal;
    angle = std::clamp(angle - excess / rate_at(angle), start, start + step);
  }
  return at(angle).position;
}

}  // namespace pinn::detail
