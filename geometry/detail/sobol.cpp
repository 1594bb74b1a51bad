#include <bit>

#include <pinn/detail/support/random.hpp>
#include <pinn/geometry/detail/sobol.hpp>

namespace pinn::detail {
namespace {

// Polynomials over GF(2) are bit masks: x^3 + x + 1 is 0b1011.
int degree_of(std::uint64_t polynomial) { return std::countr_zero(std::bit_floor(polynomial)); }

/// Whether the powers of x run through every non-zero remainder before they return to 1.
bool is_primitive(std::uint64_t polynomial) {
  const std::uint64_t top = std::bit_floor(polynomial);
  std::uint64_t power = 1;
  std::uint64_t period = 0;
  do {
    power <<= 1;
    if ((power & top) != 0) power ^= polynomial;
    ++period;
  } while (power != 1);
  return period == top - 1;
}

std::uint64_t polynomial_of(int axis) {
  std::uint64_t polynomial = 1;
  for (int found = 0; found < axis;) {
    polynomial += 2;
    if (is_primitive(polynomial)) ++found;
  }
  return polynomial;
}

/// Returns the axis's initial direction number `k`, which is odd and under 2^(k + 1).
std::uint64_t initial_number(int axis, int k) {
  static constexpr std::array<std::array<std::uint8_t, 6>, 15> published{{{1},
                                                                          {1, 3},
                                                                          {1, 3, 1},
                                                                          {1, 1, 1},
                                                                          {1, 1, 3, 3},
                                                                          {1, 3, 5, 13},
                                                                          {1, 1, 5, 5, 17},
                                                                          {1, 1, 5, 5, 5},
                                                                          {1, 1, 7, 11, 19},
                                                                          {1, 1, 5, 1, 1},
                                                                          {1, 1, 1, 3, 11},
                                                                          {1, 3, 5, 5, 31},
                                                                          {1, 3, 3, 9, 7, 49},
                                                                          {1, 1, 1, 15, 21, 21},
                                                                          {1, 3, 1, 13, 27, 49}}};
  if (axis == 0) return 1;
  if (axis <= std::ssize(published)) return published[axis - 1][k];
  return (RandomKey(axis)[k].bits() >> (63 - k)) | 1;
}

}  // namespace

SobolAxis::SobolAxis(int axis) {
  const std::uint64_t polynomial = polynomial_of(axis);
  const int degree = axis == 0 ? bits : degree_of(polynomial);
  for (int k = 0; k < degree; ++k) directions_[k] = initial_number(axis, k) << (bits - 1 - k);
  for (int k = degree; k < bits; ++k) {
    directions_[k] = directions_[k - degree] >> degree;
    for (int back = 1; back <= degree; ++back) {
      if (((polynomial >> (degree - back)) & 1) != 0) directions_[k] ^= directions_[k - back];
    }
  }
}

double SobolAxis::operator()(std::uint64_t index) const {
  std::uint64_t sum = 0;
  for (std::uint64_t gray = index ^ (index >> 1); gray != 0; gray &= gray - 1) {
    sum ^= directions_[std::countr_zero(gray)];
  }
  return static_cast<double>(sum) * 0x1p-52;
}

}  // namespace pinn::detail
