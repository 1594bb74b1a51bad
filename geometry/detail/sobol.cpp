#include <bit>
#include <utility>

#include <boost/random/detail/sobol_table.hpp>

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
std::uint64_t initial_number(int axis, int k, bool is_early) {
  using Table = boost::random::detail::qrng_tables::sobol;
  if (axis == 0) return 1;
  if (std::cmp_less(axis, is_early ? 16 : Table::max_dimension)) return Table::minit(axis - 1, k);
  return (RandomKey(axis)[k].bits() >> (63 - k)) | 1;
}

}  // namespace

SobolAxis::SobolAxis(int axis, bool is_early) {
  const std::uint64_t polynomial = polynomial_of(axis);
  const int degree = axis == 0 ? bits : degree_of(polynomial);
  for (int k = 0; k < degree; ++k)
    directions_[k] = initial_number(axis, k, is_early) << (bits - 1 - k);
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
