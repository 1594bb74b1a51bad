// sin, cos and tanh for SIMD vectors, as a library's versions would take a large part of a step. In
// float32 they are minimax fits with an absolute error under 4e-7. In float64 they are series, with
// an absolute error under 5e-16.
#pragma once

#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>

#include <pinn/detail/support/host_device.hpp>

namespace pinn::detail {

template <class V>
constexpr bool holds_floats = std::is_same_v<typename V::value_type, float>;

/// Whether V is a SIMD vector of doubles. A GPU's single double is not, and uses CUDA's library.
template <class V>
constexpr bool holds_doubles = !holds_floats<V> && sizeof(V) > sizeof(double);

/// Evaluates a polynomial in x by Horner's rule. The coefficients start with the constant one.
template <class V, class... Higher>
PINN_HOST_DEVICE V polynomial(V x, float lowest, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return V(lowest);
  } else {
    return fma(polynomial(x, higher...), x, V(lowest));
  }
}

/// The sum of x^k / n! for n = First, First + Step and so on up to Last, where k counts from 0.
template <int First, int Step, int Last, class V>
V factorial_series(V x) {
  constexpr double coefficient = [] {
    double factorial = 1;
    for (int i = 2; i <= First; ++i) factorial *= i;
    return 1 / factorial;
  }();
  if constexpr (First == Last) {
    return V(coefficient);
  } else {
    return fma(factorial_series<First + Step, Step, Last>(x), x, V(coefficient));
  }
}

/// Adding this constant to a far smaller number rounds off the fraction and leaves the whole part
/// in the lowest bits.
template <class V>
constexpr double rounder = holds_floats<V> ? 0x1.8p23 : 0x1.8p52;

/// The whole number nearest to a · b, if that is under 2^22.
template <class V>
PINN_HOST_DEVICE V rounded_product(V a, typename V::value_type b) {
  return fma(a, V(b), V(rounder<V>)) - V(rounder<V>);
}

/// (−1)^n, for a whole n.
template <class V>
PINN_HOST_DEVICE V alternating(V n) {
  const V odd = fnma(rounded_product(n, 0.5F), V(2), n);
  return fnma(odd + odd, odd, V(1));
}

/// 2^n in float64, for a whole n from 0 to 1023.
template <class V>
V power_of_two(V n) {
  using Bits [[gnu::vector_size(sizeof(V))]] = std::uint64_t;
  const V exponent = n + V(rounder<V> + 1023);
  return V(__builtin_bit_cast(decltype(n.data), __builtin_bit_cast(Bits, exponent.data) << 52U));
}

template <class V>
PINN_HOST_DEVICE std::pair<V, V> sine_and_cosine(V z) {
  if constexpr (holds_floats<V>) {
    if (all(abs(z) < V(1000))) [[likely]] {
      // z = nπ + r. π is in three parts, short enough for their multiples to be exact.
      const V n = rounded_product(z, std::numbers::inv_pi_v<float>);
      const V r = fnma(n, V(0x1.4442d2p-23F), fnma(n, V(0x1.fb4p-11F), fnma(n, V(0x1.92p1F), z)));
      const V sign = alternating(n);
      const V s = r * r;
      return {sign * r *
                  polynomial(s, 1, -0.166666597F, 8.33306462e-3F, -1.98095047e-4F, 2.60555134e-6F),
              sign * polynomial(s, 1, -0.5F, 4.16666418e-2F, -1.38884014e-3F, 2.47617663e-5F,
                                -2.60748919e-7F)};
    }
  } else if constexpr (holds_doubles<V>) {
    if (all(abs(z) < V(1e6))) [[likely]] {
      const V n = rounded_product(z, std::numbers::inv_pi);
      const V r = fnma(n, V(0x1.0b4611a626331p-33), fnma(n, V(0x1.921fb544p1), z));
      const V sign = alternating(n);
      const V s = -r * r;
      return {sign * fma(r * s, factorial_series<3, 2, 21>(s), r),
              sign * factorial_series<0, 2, 20>(s)};
    }
  }
  return sincos(z);
}

template <class V>
PINN_HOST_DEVICE V hyperbolic_tangent(V z) {
  if constexpr (holds_floats<V>) {
    const V s = z * z;
    const V ratio = z *
                    polynomial(s, 1, 0.133839741F, 3.49898846e-3F, 2.06611367e-5F, 1.34196441e-8F) /
                    polynomial(s, 1, 0.467172951F, 2.58901771e-2F, 3.29102593e-4F, 7.80465712e-7F);
    return select(s > V(81), copysign(V(1), z), ratio);
  } else if constexpr (holds_doubles<V>) {
    // tanh z = g / (g + 2), where g = exp(2z) − 1 and 2z = n·ln 2 + r.
    const V twice = select(abs(z) > V(20), V(40), abs(z + z));
    const V n = rounded_product(twice, std::numbers::log2e);
    const V r = fnma(n, V(0x1.a39ef35793c76p-33), fnma(n, V(0x1.62e42feep-1), twice));
    const V scale = power_of_two(n);
    const V growth = fma(scale * r, factorial_series<1, 1, 13>(r), scale - V(1));
    return copysign(growth / (growth + V(2)), z);
  } else {
    return tanh(z);
  }
}

/// Returns atan2(y, x), which is finite at the origin too, as std::atan2 is.
template <class V>
PINN_HOST_DEVICE V angle_of(V y, V x) {
  return atan2(y, select(abs(y) + abs(x) == V(0), copysign(V(1), x), x));
}

}  // namespace pinn::detail
