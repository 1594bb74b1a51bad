#include <utility>

#include <ATen/TensorOperators.h>

#include <pinn/derivatives/operators.hpp>

#include "fields.hpp"

namespace example {

using pinn::jacobian, pinn::Tensor;

pinn::Field field_of(std::function<double(double, double)> function) {
  return [function = std::move(function)](const Tensor& x) {
    const Tensor points = x.to(at::kCPU, at::kDouble);
    const Tensor values = points.new_empty({x.size(0)});
    const auto in = points.accessor<double, 2>();
    auto out = values.accessor<double, 1>();
    for (std::int64_t i = 0; i < x.size(0); ++i) out[i] = function(in[i][0], in[i][1]);
    return values;
  };
}

pinn::Residual navier_stokes(double reynolds) {
  return [reynolds](const Tensor& x, const Tensor& u) -> pinn::Residuals {
    const auto momentum = [&](int i) {
      return (u.slice(1, 0, 2) * jacobian(u, x, i)).sum(1, /*keepdim=*/true) +
             jacobian(u, x, 2, i) - pinn::laplacian(u, x, {.component = i}) / reynolds;
    };
    return {momentum(0), momentum(1), jacobian(u, x, 0, 0) + jacobian(u, x, 1, 1)};
  };
}

std::vector<std::string> flow_equations() { return {"x momentum", "y momentum", "mass"}; }

}  // namespace example
