// Writes a `Formula` in ordinary arithmetic.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn::detail {

/// A constant, or a step of the program that all terms of the same `coordinates` share.
class Term {
 public:
  Term(double constant) : constant_(constant) {}  // NOLINT(google-explicit-constructor)

  /// Starts a program.
  [[nodiscard]] static std::vector<Term> coordinates(int dim);
  /// The steps that this term, which is not a constant, depends on.
  [[nodiscard]] Formula formula() const;

  // At least one operand is not a constant, unless the result is 0 or the other operand.
  friend Term operator+(const Term& a, const Term& b);
  friend Term operator-(const Term& a, const Term& b);
  friend Term operator*(const Term& a, const Term& b);
  friend Term operator/(const Term& a, const Term& b);
  friend Term sqrt(const Term& a);
  friend Term atan2(const Term& a, const Term& b);

 private:
  using Steps = std::vector<Formula::Step>;

  Term(std::shared_ptr<Steps> steps, const Formula::Step& step);

  [[nodiscard]] static Term apply(Formula::Op op, const Term& a, const Term& b);
  [[nodiscard]] bool is(double constant) const { return !steps_ && constant_ == constant; }

  std::shared_ptr<Steps> steps_;
  int index_ = 0;
  double constant_ = 0;
};

[[nodiscard]] inline Term square(const Term& a) { return a * a; }
/// (x − origin) · direction
[[nodiscard]] Term along(std::span<const Term> x, const Point& origin, const Point& direction);

/// Positive where both levels are, and negative where either is: Rvachev's f + g − √(f² + g²).
/// That has a kink where both vanish, so it is flattened there, within 1% of `size`.
[[nodiscard]] Term both(const Term& f, const Term& g, double size);

}  // namespace pinn::detail
