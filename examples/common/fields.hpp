// Small pieces of tensor code that several examples use.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <pinn/derivatives/residual.hpp>

namespace example {

/// Returns column `i`, with shape (N, 1).
inline pinn::Tensor column(const pinn::Tensor& matrix, int i) { return matrix.slice(1, i, i + 1); }

/// A function of two coordinates, as a known solution. It cannot be differentiated.
[[nodiscard]] pinn::Field field_of(std::function<double(double, double)> function);

/// The steady, incompressible equations in the plane, for (u, v, p), and what to call them.
[[nodiscard]] pinn::Residual navier_stokes(double reynolds);
[[nodiscard]] std::vector<std::string> flow_equations();

}  // namespace example
