// Burgers' equation, whose solution steepens into a front at x = 0:
//
//   u_t + u·u_x = ν·u_xx,   u(x, 0) = −sin πx,   u(±1, t) = 0,   ν = 0.01/π
//
// Residual-based refinement moves the points to the front.
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"
#include "references/references.hpp"

namespace {

using example::column, pinn::jacobian, pinn::Tensor;
using std::numbers::pi;

constexpr double nu = 0.01 / pi;

Tensor burgers(const Tensor& x, const Tensor& u) {
  return jacobian(u, x, 0, 1) + u * jacobian(u, x, 0, 0) - nu * pinn::laplacian(u, x);
}

Tensor with_conditions(const Tensor& x, const Tensor& y) {
  return column(x, 1) * (1 - column(x, 0).square()) * y - sin(pi * column(x, 0));
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::GeometryXTime domain(pinn::Interval(-1, 1), pinn::TimeDomain(0, 1));
  const pinn::PDE problem(
      domain, burgers, {},
      flags.points({.num_test = 25'000, .solution = example::field_of(reference::burgers(nu))}));
  const pinn::FNN net({2, 24, 24, 24, 24, 1}, "tanh", {.transforms = {.output = with_conditions}});
  example::solve(runtime, flags, problem, net,
                 {.adam = {.lr = 5e-3, .decay = {.steps = 20'000}},
                  .refinement = {.method = pinn::Adaptive::rad, .period = 500}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 40'000, .num_domain = 2000}, solve);
}
