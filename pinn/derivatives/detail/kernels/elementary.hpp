// sin, cos and tanh for vectors. In float32, where they would be a large part of a step, they are
// minimax fits with an absolute error under 4e-7. In float64 they are the vector type's own.
#pragma once

#include <numbers>
#include <type_traits>
#include <utility>

#include <pinn/detail/support/host_device.hpp>

namespace pinn::detail {

template <class V>
constexpr bool holds_floats = std::is_same_v<typename V::value_type, float>;

/// The coefficients start with the constant one.
template <class V, class... Higher>
PINN_HOST_DEVICE V polynomial(V x, float lowest, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return V(lowest);
  } else {
    return fma(polynomial(x, higher...), x, V(lowest));
  }
}

/// The whole number nearest to a · b, if that is under 2^22.
template <class V>
PINN_HOST_DEVICE V rounded_product(V a, float b) {
  const V drops_fraction(0x1.8p23F);
  return fma(a, V(b), drops_fraction) - drops_fraction;
}

template <class V>
PINN_HOST_DEVICE std::pair<V, V> sine_and_cosine(V z) {
  if constexpr (holds_floats<V>) {
    if (all(abs(z) < V(1000))) [[likely]] {
      // z = nπ + r. π is in three parts, short enough for their multiples to be exact.
      const V n = rounded_product(z, std::numbers::inv_pi_v<float>);
      const V r = fnma(n, V(0x1.4442d2p-23F), fnma(n, V(0x1.fb4p-11F), fnma(n, V(0x1.92p1F), z)));
      const V odd = fnma(rounded_product(n, 0.5F), V(2), n);
      const V sign = fnma(odd + odd, odd, V(1));
      const V s = r * r;
      return {sign * r *
                  polynomial(s, 1, -0.166666597F, 8.33306462e-3F, -1.98095047e-4F, 2.60555134e-6F),
              sign * polynomial(s, 1, -0.5F, 4.16666418e-2F, -1.38884014e-3F, 2.47617663e-5F,
                                -2.60748919e-7F)};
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
  } else {
    return tanh(z);
  }
}

/// As std::atan2, which is finite at the origin too.
template <class V>
PINN_HOST_DEVICE V angle_of(V y, V x) {
  return atan2(y, select(abs(y) + abs(x) == V(0), copysign(V(1), x), x));
}

}  // namespace pinn::detail
