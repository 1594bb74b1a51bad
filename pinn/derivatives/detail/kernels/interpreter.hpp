// Runs a `Program` on a tile of points, one operation at a time.
#pragma once

#include <pinn/derivatives/detail/kernels/activations.hpp>
#include <pinn/derivatives/detail/kernels/strided.hpp>
#include <pinn/derivatives/detail/symbolic/plan.hpp>

namespace pinn::detail {

/// The inputs of a program. Every quantity takes `width` vectors, one lane for each point.
template <class V>
struct ProgramInputs {
  /// The points' coordinates, with a row for each axis.
  Strided<const V> coordinates;
  /// The jets of the network's outputs, with a row for each output, channel after channel.
  Strided<V> jets;
  const typename V::value_type* variables;
  /// The distance in vectors from one channel to the next, and from one step's value to the next.
  Index stride;
  Index width;
};

template <class V>
PINN_HOST_DEVICE void run_step(const Node& step, const ProgramInputs<V>& in, const V* values,
                               V* result) {
  const Index width = in.width;
  const Index stride = in.stride;
  const V* a = values + step.operands[0] * stride;
  const V* b = values + step.operands[1] * stride;
  const V* c = values + step.operands[2] * stride;
  const auto each = [&](const auto& value) {
    for (Index i = 0; i < width; ++i) result[i] = value(i);
  };
  const V zero(0);
  const V one(1);
  const Index source = step.indices[0];
  // clang-format off
  switch (step.op) {
    case Op::constant:   return each([&](Index) { return V(static_cast<typename V::value_type>(step.value)); });
    case Op::coordinate: return each([&](Index i) { return in.coordinates(source, i); });
    case Op::variable:   return each([&](Index) { return V(in.variables[source]); });
    case Op::jet:        return each([&](Index i) { return in.jets(source, step.indices[1] * stride + i); });
    case Op::sin:        return each([&](Index i) { return sin(a[i]); });
    case Op::cos:        return each([&](Index i) { return cos(a[i]); });
    case Op::asin:       return each([&](Index i) { return asin(a[i]); });
    case Op::atan:       return each([&](Index i) { return atan(a[i]); });
    case Op::sinh:       return each([&](Index i) { return sinh(a[i]); });
    case Op::cosh:       return each([&](Index i) { return cosh(a[i]); });
    case Op::tanh:       return each([&](Index i) { return tanh(a[i]); });
    case Op::sigmoid:    return each([&](Index i) { return logistic(a[i]); });
    case Op::exp:        return each([&](Index i) { return exp(a[i]); });
    case Op::expm1:      return each([&](Index i) { return expm1(a[i]); });
    case Op::log:        return each([&](Index i) { return log(a[i]); });
    case Op::log1p:      return each([&](Index i) { return log1p(a[i]); });
    case Op::sqrt:       return each([&](Index i) { return sqrt(a[i]); });
    case Op::erf:        return each([&](Index i) { return erf(a[i]); });
    case Op::floor:      return each([&](Index i) { return floor(a[i]); });
    case Op::add:        return each([&](Index i) { return a[i] + b[i]; });
    case Op::subtract:   return each([&](Index i) { return a[i] - b[i]; });
    case Op::multiply:   return each([&](Index i) { return a[i] * b[i]; });
    case Op::divide:     return each([&](Index i) { return a[i] / b[i]; });
    case Op::pow:        return each([&](Index i) { return pow(a[i], b[i]); });
    case Op::atan2:      return each([&](Index i) { return angle_of(a[i], b[i]); });
    case Op::less:       return each([&](Index i) { return select(a[i] < b[i], one, zero); });
    case Op::equal:      return each([&](Index i) { return select(a[i] == b[i], one, zero); });
    case Op::select:     return each([&](Index i) { return select(a[i] == zero, c[i], b[i]); });
    case Op::derivative: __builtin_unreachable();  // the planner has expanded every derivative
  }
  // clang-format on
}

/// Leaves the value of step s at `values + s * in.stride`.
template <class V, class AnyProgram>
PINN_HOST_DEVICE void run_program(const AnyProgram& program, const ProgramInputs<V>& in,
                                  V* values) {
  V* result = values;
  for (const Node& step : program.steps) {
    run_step(step, in, values, result);
    result += in.stride;
  }
}

}  // namespace pinn::detail
