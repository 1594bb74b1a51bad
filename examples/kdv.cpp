// The Korteweg–de Vries equation, in which a cosine breaks up into solitons, periodic on [−1, 1]:
//
//   u_t + u·u_x + 0.0025·u_xxx = 0,   u(x, 0) = cos πx
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"
#include "references/references.hpp"

namespace {

using example::column, pinn::jacobian, pinn::Tensor;

constexpr double dispersion = 0.0025;

Tensor kdv(const Tensor& x, const Tensor& u) {
  return jacobian(u, x, 0, 1) + u * jacobian(u, x, 0, 0) +
         dispersion * jacobian(pinn::hessian(u, x), x, 0, 0);
}

Tensor from_start(const Tensor& x, const Tensor& y) {
  return cos(std::numbers::pi * column(x, 0)) + column(x, 1) * y;
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::GeometryXTime domain(pinn::Interval(-1, 1), pinn::TimeDomain(0, 1));
  const pinn::PDE problem(
      domain, kdv, {},
      flags.points(
          {.num_test = 25'000, .solution = example::field_of(reference::kdv(dispersion))}));
  const pinn::FNN net(
      {2, 32, 32, 32, 32, 1}, "tanh",
      {.transforms = {.output = from_start}, .periodic = {{.axis = 0, .period = 2}}});
  example::solve(runtime, flags, problem, net,
                 {.adam = {.lr = 5e-3, .decay = {.steps = 15'000}},
                  .refinement = {.method = pinn::Adaptive::rad, .period = 500}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 30'000, .num_domain = 1500}, solve);
}
