// A rod that is held at zero on the left and is insulated on the right, for all diffusivities a
// from 0.1 to 1 at once. A point is (x, t, a).
//
//   u_t = a·u_xx,   u(x, 0) = sin(πx/2),   u(0, t) = 0,   u_x(1, t) = 0
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using example::column, pinn::Tensor;

constexpr double k = std::numbers::pi / 2;

Tensor exact(const Tensor& x) {
  return exp(-k * k * column(x, 2) * column(x, 1)) * sin(k * column(x, 0));
}

Tensor heat(const Tensor& x, const Tensor& u) {
  return pinn::jacobian(u, x, 0, 1) - column(x, 2) * pinn::laplacian(u, x);
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::GeometryXTime rod(pinn::Interval(0, 1), pinn::TimeDomain(0, 1));
  const pinn::GeometryXParameters domain(rod, {0.1}, {1});
  const pinn::PDE problem(
      domain, heat,
      {pinn::DirichletBC(domain, 0, {.part = "left"}),
       pinn::NeumannBC(domain, 0, {.part = "right"}), pinn::IC(domain, exact)},
      flags.points({.num_boundary = 200, .num_initial = 100, .num_test = 8000, .solution = exact}));
  example::solve(runtime, flags, problem, pinn::FNN({3, 24, 24, 24, 1}, "tanh"),
                 {.adam = {.lr = 1e-2, .decay = {.steps = 6000}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 10'000, .num_domain = 1000}, solve);
}
