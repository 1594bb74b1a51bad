// Each activation with its first five derivatives. The compiler drops those that are not used.
#pragma once

#include <numbers>

#include <pinn/derivatives/detail/kernels/elementary.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// A function and its derivatives at one argument.
template <class V>
struct Expansion {
  V d0, d1, d2, d3, d4, d5;
};

template <class V>
PINN_HOST_DEVICE V logistic(V z) {
  return V(1) / (V(1) + exp(-z));
}

/// Extends f, f' and f'' to five derivatives, for a function with f''' = f'·(k − 6f'), as tanh and
/// the sigmoid have.
template <class V>
PINN_HOST_DEVICE Expansion<V> continued(V d0, V d1, V d2, float k) {
  const V d3 = d1 * (V(k) - V(6) * d1);
  const V factor = V(k) - V(12) * d1;
  return {d0, d1, d2, d3, d2 * factor, d3 * factor - V(12) * d2 * d2};
}

struct Sin {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const auto [s, c] = sine_and_cosine(z);
    return {s, c, -s, -c, s, c};
  }
};

struct Tanh {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const V t = hyperbolic_tangent(z);
    const V slope = V(1) - t * t;
    return continued(t, slope, V(-2) * t * slope, 4);
  }
};

struct Sigmoid {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const V s = logistic(z);
    const V slope = s * (V(1) - s);
    return continued(s, slope, slope * (V(1) - V(2) * s), 1);
  }
};

struct Swish {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const Expansion<V> s = Sigmoid::at(z);
    return {z * s.d0,
            s.d0 + z * s.d1,
            V(2) * s.d1 + z * s.d2,
            V(3) * s.d2 + z * s.d3,
            V(4) * s.d3 + z * s.d4,
            V(5) * s.d4 + z * s.d5};
  }
};

struct Gelu {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    constexpr double root_half = std::numbers::sqrt2 / 2;
    const V area = V(0.5) + V(0.5) * erf(z * V(root_half));
    const V bell = V(std::numbers::inv_sqrtpi * root_half) * exp(V(-0.5) * z * z);
    const V s = z * z;
    return {z * area,
            area + z * bell,
            bell * (V(2) - s),
            bell * z * (s - V(4)),
            bell * (s * (V(7) - s) - V(4)),
            bell * z * (s * (s - V(11)) + V(18))};
  }
};

// At their kinks, Elu and Relu take the same one-sided derivatives as LibTorch.
struct Elu {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const auto negative = z < V(0);
    const V growth = expm1(select(negative, z, V(0)));
    const V curvature = select(negative, growth + V(1), V(0));
    return {select(negative, growth, z), growth + V(1), curvature, curvature, curvature, curvature};
  }
};

struct Relu {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const auto off = z <= V(0);
    return {select(off, V(0), z), select(off, V(0), V(1)), V(0), V(0), V(0), V(0)};
  }
};

/// Calls `work` with the function object, such as `Tanh`, that `activation` names.
template <class Work>
PINN_HOST_DEVICE auto with_function(Activation activation, const Work& work) {
  // clang-format off
  switch (activation) {
    case Activation::sin:     return work(Sin{});
    case Activation::tanh:    return work(Tanh{});
    case Activation::sigmoid: return work(Sigmoid{});
    case Activation::swish:   return work(Swish{});
    case Activation::gelu:    return work(Gelu{});
    case Activation::elu:     return work(Elu{});
    case Activation::relu:    break;
  }
  // clang-format on
  return work(Relu{});
}

}  // namespace pinn::detail
