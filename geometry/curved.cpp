#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/geometry/curved.hpp>
#include <pinn/geometry/detail/arguments.hpp>
#include <pinn/geometry/detail/loop.hpp>
#include <pinn/geometry/detail/shape.hpp>
#include <pinn/geometry/detail/term.hpp>

namespace pinn {
namespace detail {
namespace {

constexpr std::size_t most_modes = 256;

double support_of(Complex center, const Loop& loop, const Point& direction) {
  return dot(center, complex_of(direction)) + loop.support(complex_of(direction));
}

/// The region that a loop around `center` encloses.
class Enclosure : public Shape {
 public:
  std::vector<Contact> contacts(const Point& x, Tolerance tolerance) const final {
    const Loop::Jet foot = loop_.nearest(local(x));
    const Complex gap = local(x) - foot.position;
    if (length(gap) > reach(tolerance)) return {};
    const Complex normal = right_of(foot.velocity);
    return {{.normal = vector_of(normal), .height = dot(gap, normal)}};
  }

  double signed_distance(const Point& x) const final {
    const double distance = length(local(x) - loop_.nearest(local(x)).position);
    return contains(x) ? -distance : distance;
  }

  Atlas interior() const final {
    const auto map = [this](const Point& u) {
      return vector_of(center_ + std::sqrt(u[0]) * loop_.after_area(u[1]));
    };
    const Vector sides{{2 * loop_.area() / loop_.perimeter(), loop_.perimeter() / 2}};
    return {.charts = {{.sides = sides, .map = map}}, .measure = loop_.area()};
  }

  Atlas boundary() const final {
    const auto map = [this](const Point& u) {
      return vector_of(center_ + loop_.after_length(u[0]));
    };
    return {.charts = {{.sides = Vector::Constant(1, loop_.perimeter()), .map = map}},
            .measure = loop_.perimeter()};
  }

  double support(const Point& direction) const final {
    return support_of(center_, loop_, direction);
  }

  Carrier carrier(int /*face*/) const final {
    const auto level = [this](std::span<const FormulaTerm> x) {
      return level_at(x[0] - center_.real(), x[1] - center_.imag());
    };
    return {.level = level, .center = vector_of(center_)};
  }

 protected:
  Enclosure(Complex center, Loop loop)
      : Shape(bounds_from(2, [&](const Point& d) { return support_of(center, loop, d); }), 1),
        center_(center),
        loop_(std::move(loop)) {}

  const Loop& loop() const { return loop_; }
  Complex local(const Point& x) const { return complex_of(x) - center_; }
  /// Evaluates `Carrier::level` at coordinates relative to the centre.
  virtual FormulaTerm level_at(const FormulaTerm& x, const FormulaTerm& y) const = 0;

 private:
  Complex center_;
  Loop loop_;
};

class Oval final : public Enclosure {
 public:
  /// `axis` is the direction of the semi-axis `a`.
  Oval(Complex center, double a, double b, Complex axis)
      : Enclosure(center, Loop(-1, {axis * (a - b) / 2.0, 0, axis * (a + b) / 2.0})),
        a_(a),
        b_(b),
        axis_(axis) {
    check_width(std::min(a, b), "ellipse");
  }

  bool contains(const Point& x) const override {
    return length({dot(axis_, local(x)) / a_, cross(axis_, local(x)) / b_}) <= 1;
  }

 private:
  FormulaTerm level_at(const FormulaTerm& x, const FormulaTerm& y) const override {
    const FormulaTerm u = (x * axis_.real() + y * axis_.imag()) / a_;
    const FormulaTerm v = (y * axis_.real() - x * axis_.imag()) / b_;
    return (1 - square(u) - square(v)) * (std::min(a_, b_) / 2);
  }

  double a_;
  double b_;
  Complex axis_;
};

/// Returns the loop r(θ) exp(iθ), where `modes[k − 1]` holds the factors of cos kθ and sin kθ.
Loop loop_of_star(double radius, const std::vector<Complex>& modes) {
  const int n = static_cast<int>(modes.size());
  std::vector<Complex> coefficients(2 * n + 1);
  coefficients[n] = radius;
  for (int k = 1; k <= n; ++k) {
    coefficients[n - k] = modes[k - 1] / 2.0;
    coefficients[n + k] = std::conj(modes[k - 1]) / 2.0;
  }
  return {1 - n, std::move(coefficients)};
}

class Star final : public Enclosure {
 public:
  Star(Complex center, double radius, std::vector<Complex> modes)
      : Enclosure(center, loop_of_star(radius, modes)), radius_(radius), modes_(std::move(modes)) {
    if (length(loop().nearest(0).position) < 1e-6 * radius) {
      throw std::invalid_argument(
          "the StarShaped's radius must stay positive at every angle; use smaller coefficients");
    }
    check_width(radius, "StarShaped");
  }

  bool contains(const Point& x) const override {
    return length(local(x)) <= length(loop().at(std::arg(local(x))).position);
  }

 private:
  /// The level is proportional to (1 − q)/(1 + q + ρ²/radius²), with q = (ρ/r(θ))⁴. The fourth
  /// power hides from three derivatives that θ has no limit at the centre.
  FormulaTerm level_at(const FormulaTerm& x, const FormulaTerm& y) const override {
    const FormulaTerm rho2 = square(x / radius_) + square(y / radius_);
    const FormulaTerm rho = radius_ * sqrt(rho2 + 1e-14);
    const FormulaTerm cos = x / rho;
    const FormulaTerm sin = y / rho;
    std::pair<FormulaTerm, FormulaTerm> wave{1, 0};
    FormulaTerm r = 1;
    for (const Complex mode : modes_) {
      wave = {wave.first * cos - wave.second * sin, wave.first * sin + wave.second * cos};
      r = r + wave.first * (mode.real() / radius_) + wave.second * (mode.imag() / radius_);
    }
    const FormulaTerm q = square(rho2 / square(r));
    return (1 - q) / (1 + q + rho2) * (0.75 * radius_);
  }

  double radius_;
  std::vector<Complex> modes_;
};

std::vector<Complex> checked_modes(const std::vector<double>& cos, const std::vector<double>& sin) {
  std::vector<Complex> modes(std::max({cos.size(), sin.size(), std::size_t{1}}));
  if (modes.size() > most_modes) {
    throw std::invalid_argument(fmt::format(
        "a StarShaped takes up to {} coefficients of each kind, not {}", most_modes, modes.size()));
  }
  for (std::size_t k = 0; k < cos.size(); ++k) {
    modes[k].real(checked_finite(cos[k], "a coefficient"));
  }
  for (std::size_t k = 0; k < sin.size(); ++k) {
    modes[k].imag(checked_finite(sin[k], "a coefficient"));
  }
  return modes;
}

Complex checked_center(const std::vector<double>& center) {
  return complex_of(checked_point(center, 2, "the center"));
}

}  // namespace
}  // namespace detail

Ellipse::Ellipse(const std::vector<double>& center, double semimajor, double semiminor,
                 double angle)
    : Geometry(std::make_shared<detail::Oval>(
          detail::checked_center(center), detail::checked_positive(semimajor, "the semimajor axis"),
          detail::checked_positive(semiminor, "the semiminor axis"),
          std::polar(1.0, -detail::checked_finite(angle, "the angle")))) {}

StarShaped::StarShaped(const std::vector<double>& center, double radius,
                       const std::vector<double>& coeffs_cos, const std::vector<double>& coeffs_sin)
    : Geometry(std::make_shared<detail::Star>(detail::checked_center(center),
                                              detail::checked_positive(radius, "the radius"),
                                              detail::checked_modes(coeffs_cos, coeffs_sin))) {}

}  // namespace pinn
