#pragma once

#include <cmath>
#include <utility>

#include <pinn/detail/support/host_device.hpp>

namespace pinn::detail {

/// One number, with as much of a SIMD vector's interface as the jet rules use, so that a CUDA
/// thread can run them.
template <class T>
struct Lane {
  using value_type = T;

  struct Mask {
    bool holds;

    PINN_HOST_DEVICE friend bool all(Mask mask) { return mask.holds; }
  };

  T value;

  Lane() = default;
  template <class Number>
  PINN_HOST_DEVICE explicit Lane(Number number) : value(static_cast<T>(number)) {}

  PINN_HOST_DEVICE void operator+=(Lane other) { value += other.value; }
  PINN_HOST_DEVICE Lane operator-() const { return Lane(-value); }

  // clang-format off
  PINN_HOST_DEVICE friend Lane operator+(Lane a, Lane b)  { return Lane(a.value + b.value); }
  PINN_HOST_DEVICE friend Lane operator-(Lane a, Lane b)  { return Lane(a.value - b.value); }
  PINN_HOST_DEVICE friend Lane operator*(Lane a, Lane b)  { return Lane(a.value * b.value); }
  PINN_HOST_DEVICE friend Lane operator/(Lane a, Lane b)  { return Lane(a.value / b.value); }
  PINN_HOST_DEVICE friend Mask operator<(Lane a, Lane b)  { return {a.value < b.value}; }
  PINN_HOST_DEVICE friend Mask operator>(Lane a, Lane b)  { return {a.value > b.value}; }
  PINN_HOST_DEVICE friend Mask operator<=(Lane a, Lane b) { return {a.value <= b.value}; }
  PINN_HOST_DEVICE friend Mask operator==(Lane a, Lane b) { return {a.value == b.value}; }

  PINN_HOST_DEVICE friend Lane select(Mask m, Lane a, Lane b) { return m.holds ? a : b; }
  PINN_HOST_DEVICE friend Lane fma(Lane a, Lane b, Lane c)    { return Lane(std::fma(a.value, b.value, c.value)); }
  PINN_HOST_DEVICE friend Lane fnma(Lane a, Lane b, Lane c)   { return fma(-a, b, c); }
  PINN_HOST_DEVICE friend Lane pow(Lane a, Lane b)            { return Lane(std::pow(a.value, b.value)); }
  PINN_HOST_DEVICE friend Lane atan2(Lane a, Lane b)          { return Lane(std::atan2(a.value, b.value)); }
  PINN_HOST_DEVICE friend Lane copysign(Lane a, Lane b)       { return Lane(std::copysign(a.value, b.value)); }

  PINN_HOST_DEVICE friend Lane abs(Lane a)   { return Lane(std::abs(a.value)); }
  PINN_HOST_DEVICE friend Lane sin(Lane a)   { return Lane(std::sin(a.value)); }
  PINN_HOST_DEVICE friend Lane cos(Lane a)   { return Lane(std::cos(a.value)); }
  PINN_HOST_DEVICE friend Lane asin(Lane a)  { return Lane(std::asin(a.value)); }
  PINN_HOST_DEVICE friend Lane atan(Lane a)  { return Lane(std::atan(a.value)); }
  PINN_HOST_DEVICE friend Lane sinh(Lane a)  { return Lane(std::sinh(a.value)); }
  PINN_HOST_DEVICE friend Lane cosh(Lane a)  { return Lane(std::cosh(a.value)); }
  PINN_HOST_DEVICE friend Lane tanh(Lane a)  { return Lane(std::tanh(a.value)); }
  PINN_HOST_DEVICE friend Lane exp(Lane a)   { return Lane(std::exp(a.value)); }
  PINN_HOST_DEVICE friend Lane expm1(Lane a) { return Lane(std::expm1(a.value)); }
  PINN_HOST_DEVICE friend Lane log(Lane a)   { return Lane(std::log(a.value)); }
  PINN_HOST_DEVICE friend Lane log1p(Lane a) { return Lane(std::log1p(a.value)); }
  PINN_HOST_DEVICE friend Lane sqrt(Lane a)  { return Lane(std::sqrt(a.value)); }
  PINN_HOST_DEVICE friend Lane erf(Lane a)   { return Lane(std::erf(a.value)); }
  PINN_HOST_DEVICE friend Lane floor(Lane a) { return Lane(std::floor(a.value)); }
  PINN_HOST_DEVICE friend std::pair<Lane, Lane> sincos(Lane a) { return {sin(a), cos(a)}; }
  // clang-format on
};

}  // namespace pinn::detail
