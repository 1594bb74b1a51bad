#include <bit>
#include <utility>

#include <boost/random/detail/sobol_table.hpp>

#include <pinn/detail/support/random.hpp>
#include <pinn/detail/support/refusal.hpp>
#include <pinn/geometry/detail/sobol.hpp>

namespace pinn::detail {
namespace {

using SobolTable = boost::random::detail::qrng_tables::sobol;

/// Returns the axis's initial direction number `k`, which is odd and under 2^(k + 1).
std::uint64_t initial_number(int axis, int k, bool is_early) {
  if (axis == 0) return 1;
  if (is_early && axis >= 16) return (RandomKey(axis)[k].bits() >> (63 - k)) | 1;
  return SobolTable::minit(axis - 1, k);
}

}  // namespace

SobolAxis::SobolAxis(int axis, bool is_early) {
  require(std::cmp_less(axis, +SobolTable::max_dimension),
          R"(Sobol's points have at most {} axes; use "pseudo" or "LHS")",
          +SobolTable::max_dimension);
  // A polynomial over GF(2) is a bit mask: x^3 + x + 1 is 0b1011.
  const std::uint64_t polynomial = axis == 0 ? 1 : SobolTable::polynomial(axis - 1);
  const int degree = axis == 0 ? bits : std::countr_zero(std::bit_floor(polynomial));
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
