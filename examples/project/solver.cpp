// The Helmholtz equation on the unit square, with k = 2π and u = 0 on the boundary.
#include <iostream>
#include <numbers>

#include <pinn/pinn.hpp>

int main() {
  using pinn::Tensor;
  constexpr double k = 2 * std::numbers::pi;
  const auto exact = [](const Tensor& x) { return sin(k * x).prod(1, /*keepdim=*/true); };
  const auto helmholtz = [&](const Tensor& x, const Tensor& u) {
    return -pinn::laplacian(u, x) - k * k * (u + exact(x));
  };

  const pinn::Rectangle square({0, 0}, {1, 1});
  const pinn::PDE problem(square, helmholtz, {}, {.num_domain = 400, .solution = exact});
  const pinn::FNN net({2, 32, 32, 1}, "sin", {.factors = {square.distance_factor()}});

  pinn::Model model(pinn::Runtime(), problem, net);
  model.compile(pinn::LBFGS(), {.metrics = {"l2 relative error"}});
  model.train({.iterations = 1000});
  std::cout << "relative error " << model.evaluate().metrics.front() << '\n';
}
