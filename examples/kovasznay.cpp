// Kovasznay's exact solution of the steady Navier–Stokes equations, at Re = 40: the wake of a grid.
#include <cmath>
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using example::column, pinn::Tensor;
using std::numbers::pi;

constexpr double reynolds = 40;

/// Returns the exact (u, v, p).
Tensor exact(const Tensor& x) {
  const double decay = reynolds / 2 - std::hypot(reynolds / 2, 2 * pi);
  const Tensor wake = exp(decay * column(x, 0));
  const Tensor phase = 2 * pi * column(x, 1);
  return at::cat(
      {1 - wake * cos(phase), decay / (2 * pi) * wake * sin(phase), (1 - wake.square()) / 2}, 1);
}

pinn::Residuals velocity(const Tensor& x, const Tensor& u) {
  const Tensor error = u - exact(x);
  return {column(error, 0), column(error, 1)};
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Rectangle domain({-0.5, -0.5}, {1, 1.5});
  const auto pressure = [](const Tensor& x) { return column(exact(x), 2); };
  const pinn::PDE problem(
      domain, example::navier_stokes(reynolds),
      {pinn::OperatorBC(domain, velocity, {.name = "velocity"}),
       pinn::DirichletBC(domain, pressure, {.part = "right", .component = 2, .name = "pressure"})},
      flags.points({.num_boundary = 200,
                    .num_test = 10'000,
                    .solution = exact,
                    .names = example::flow_equations()}));
  example::solve(runtime, flags, problem, pinn::FNN({2, 32, 32, 32, 3}, "sin"),
                 {.adam = {.lr = 1e-2, .decay = {.steps = 6000}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 15'000, .num_domain = 800}, solve);
}
