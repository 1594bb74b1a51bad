// Steady heat in a square of two materials, with a conductivity k of 1 for x < 1/2, and 100 beyond:
//
//   −∇·(k∇u) = f,   u = cos(πx) cos(πy) / k + y², which has a kink between them
//
// Each material has a network of its own, and the heat that leaves one enters the other.
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using example::column, pinn::Tensor;
using std::numbers::pi;

constexpr double jump = 100;

pinn::Points conductivity(const pinn::Points& x) {
  return 1 + (jump - 1) * (x.col(0).array() >= 0.5).cast<double>();
}

Tensor ripple(const Tensor& x) { return cos(pi * x).prod(1, /*keepdim=*/true); }

Tensor exact(const Tensor& x) {
  return at::where(column(x, 0) < 0.5, ripple(x), ripple(x) / jump) + column(x, 1).square();
}

/// The residual is divided by k, so that both materials count alike.
Tensor heat(const Tensor& x, const Tensor& u, const Tensor& k) {
  const Tensor source = 2 * pi * pi * ripple(x) - 2 * k;
  return pinn::laplacian(u, x) + source / k;
}

Tensor flux(const Tensor& x, const Tensor& u, const Tensor& normal, const Tensor& k) {
  return k * (pinn::jacobian(u, x) * normal).sum(1, /*keepdim=*/true);
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Rectangle square({0, 0}, {1, 1});
  const pinn::PDE problem(square, heat, {pinn::DirichletBC(square, exact)},
                          flags.points({.num_boundary = 200,
                                        .num_test = 10'000,
                                        .solution = exact,
                                        .auxiliary = conductivity,
                                        .interfaces = {.num_points = 50, .flux = flux}}));
  const std::vector networks{pinn::FNN({2, 16, 16, 1}, "sin"), pinn::FNN({2, 12, 12, 1}, "tanh")};
  example::solve(
      runtime, flags, problem,
      pinn::Decomposed(networks, pinn::Partition::layers(square, {{0.5}, {}})),
      {.adam = {.lr = 1e-2, .decay = {.steps = 8000}},
       .compile = {.named_weights = {
                       {"dirichlet", 100}, {"interface value", 100}, {"interface flux", 0.01}}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 20'000, .num_domain = 1000}, solve);
}
