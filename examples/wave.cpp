// A string with a slow and a fast mode, let go from rest:
//
//   u_tt = u_xx,   u(x, 0) = sin πx + ½ sin 4πx,   u_t(x, 0) = 0,   u(0, t) = u(1, t) = 0
//
// Fourier features at two scales let a small network learn both.
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using example::column, pinn::Tensor;
using std::numbers::pi;

Tensor exact(const Tensor& x) {
  const auto mode = [&](double k) { return sin(k * column(x, 0)) * cos(k * column(x, 1)); };
  return mode(pi) + mode(4 * pi) / 2;
}

Tensor wave(const Tensor& x, const Tensor& u) {
  return pinn::hessian(u, x, {.i = 1, .j = 1}) - pinn::laplacian(u, x);
}

Tensor velocity(const Tensor& x, const Tensor& u) { return pinn::jacobian(u, x, 0, 1); }

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::GeometryXTime domain(pinn::Interval(0, 1), pinn::TimeDomain(0, 1));
  const pinn::PDE problem(
      domain, wave,
      {pinn::IC(domain, exact), pinn::OperatorIC(domain, velocity, {.name = "velocity"})},
      flags.points({.num_initial = 100, .num_test = 10'000, .solution = exact}));
  const pinn::FNN net(
      {2, 32, 32, 1}, "tanh",
      {.fourier = {.sigmas = {2, 8}, .count = 16}, .factors = {domain.distance_factor()}});
  example::solve(runtime, flags, problem, net,
                 {.adam = {.lr = 5e-3, .decay = {.steps = 6000}},
                  .compile = {.named_weights = {{"pde", 1e-3}, {"velocity", 0.1}}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 10'000, .num_domain = 1000}, solve);
}
