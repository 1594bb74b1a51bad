// Points of the plane as complex numbers, which need no allocation.
#pragma once

#include <complex>

#include <pinn/geometry/detail/atlas.hpp>

namespace pinn::detail {

using Complex = std::complex<double>;

[[nodiscard]] inline Complex complex_of(const Point& x) { return {x[0], x[1]}; }
[[nodiscard]] inline Vector vector_of(Complex z) { return Vector{{z.real(), z.imag()}}; }

[[nodiscard]] inline double dot(Complex a, Complex b) {
  return a.real() * b.real() + a.imag() * b.imag();
}

/// Returns the cross product, which is positive if `b` points to the left of `a`.
[[nodiscard]] inline double cross(Complex a, Complex b) {
  return a.real() * b.imag() - a.imag() * b.real();
}

[[nodiscard]] inline double length(Complex a) { return std::sqrt(dot(a, a)); }

/// The unit normal on the right of `direction`: outward, on a boundary that runs anticlockwise.
[[nodiscard]] inline Complex right_of(Complex direction) {
  return Complex(direction.imag(), -direction.real()) / length(direction);
}

}  // namespace pinn::detail
