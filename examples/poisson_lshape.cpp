// Poisson's equation on an L, whose solution has an infinite slope at the inner corner:
//
//   −Δu = 1,   u = 0 on the boundary
#include <pinn/pinn.hpp>

#include "common/example.hpp"
#include "references/references.hpp"

namespace {

using pinn::Tensor;

Tensor poisson(const Tensor& x, const Tensor& u) { return pinn::laplacian(u, x) + 1; }

/// Adds r^(2/3)·sin(2θ/3), the form that the solution takes at the corner, as an input.
Tensor with_singularity(const Tensor& x) {
  const Tensor a = example::column(x, 0);
  const Tensor b = example::column(x, 1);
  const Tensor from_bisector = (a - b).atan2(-a - b);
  return at::cat({x, (a * a + b * b).pow(1.0 / 3) * cos(2 * from_bisector / 3)}, 1);
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Polygon shape({{0, 0}, {1, 0}, {1, -1}, {-1, -1}, {-1, 1}, {0, 1}});
  const pinn::PDE problem(
      shape, poisson, {pinn::DirichletBC(shape, 0, {.num_points = 400})},
      flags.points(
          {.num_test = 10'000, .solution = example::field_of(reference::poisson_on_l_shape())}));
  const pinn::FNN net({3, 24, 24, 24, 1}, "tanh", {.transforms = {.input = with_singularity}});
  example::solve(
      runtime, flags, problem, net,
      {.adam = {.lr = 1e-2, .decay = {.steps = 10'000}}, .compile = {.loss_weights = {1, 100}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 20'000, .num_domain = 1200}, solve);
}
