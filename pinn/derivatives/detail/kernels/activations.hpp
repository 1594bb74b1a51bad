// Each activation with its first three derivatives.
#pragma once

#include <numbers>

#include <pinn/derivatives/detail/kernels/elementary.hpp>
#include <pinn/nn/detail/architecture.hpp>

namespace pinn::detail {

/// A function and its derivatives at one argument.
template <class V>
struct Expansion {
  V d0, d1, d2, d3;
};

template <class V>
PINN_HOST_DEVICE V logistic(V z) {
  return V(1) / (V(1) + exp(-z));
}

struct Sin {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const auto [s, c] = sine_and_cosine(z);
    return {s, c, -s, -c};
  }
};

struct Tanh {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const V t = hyperbolic_tangent(z);
    const V slope = V(1) - t * t;
    return {t, slope, V(-2) * t * slope, slope * (V(4) - V(6) * slope)};
  }
};

struct Sigmoid {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const V s = logistic(z);
    const V slope = s * (V(1) - s);
    return {s, slope, slope * (V(1) - V(2) * s), slope * (V(1) - V(6) * slope)};
  }
};

struct Swish {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const Expansion<V> s = Sigmoid::at(z);
    return {z * s.d0, s.d0 + z * s.d1, V(2) * s.d1 + z * s.d2, V(3) * s.d2 + z * s.d3};
  }
};

struct Gelu {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    constexpr double root_half = std::numbers::sqrt2 / 2;
    const V area = V(0.5) + V(0.5) * erf(z * V(root_half));
    const V bell = V(std::numbers::inv_sqrtpi * root_half) * exp(V(-0.5) * z * z);
    return {z * area, area + z * bell, bell * (V(2) - z * z), bell * z * (z * z - V(4))};
  }
};

// At their kinks, these two take the sides that LibTorch takes.
struct Elu {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const auto negative = z < V(0);
    const V growth = expm1(select(negative, z, V(0)));
    const V curvature = select(negative, growth + V(1), V(0));
    return {select(negative, growth, z), growth + V(1), curvature, curvature};
  }
};

struct Relu {
  template <class V>
  PINN_HOST_DEVICE static Expansion<V> at(V z) {
    const auto off = z <= V(0);
    return {select(off, V(0), z), select(off, V(0), V(1)), V(0), V(0)};
  }
};

/// Calls `work` with the one of the above that `activation` names.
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
