// Poisson's equation on the cube [−1, 1]¹⁰⁰, with the solution s² + sin s, where s = Σx/10.
// The Laplacian is one channel of the taylor engine, not a hundred.
#include <vector>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using pinn::Tensor;

constexpr int dim = 100;

Tensor along_diagonal(const Tensor& x) { return x.sum(1, /*keepdim=*/true) / 10; }

Tensor exact(const Tensor& x) { return along_diagonal(x).square() + sin(along_diagonal(x)); }

Tensor poisson(const Tensor& x, const Tensor& u) {
  return pinn::laplacian(u, x) - 2 + sin(along_diagonal(x));
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Hypercube cube(std::vector(dim, -1.0), std::vector(dim, 1.0));
  const pinn::PDE problem(
      cube, poisson, {pinn::DirichletBC(cube, exact, {.num_points = 10'000})},
      flags.points(
          {.num_test = 1000, .train_distribution = pinn::Sequence::pseudo, .solution = exact}));
  example::solve(
      runtime, flags, problem, pinn::FNN({dim, 16, 16, 1}, "tanh"),
      {.adam = {.lr = 1e-2, .decay = {.steps = 2500}}, .compile = {.loss_weights = {1, 10}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 4000, .num_domain = 128, .resample_period = 10},
                      solve);
}
