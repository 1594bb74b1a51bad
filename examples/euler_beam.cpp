// A beam under its own weight, clamped on the left and free on the right:
//
//   u⁗ = −1,   u(0) = u′(0) = 0,   u″(1) = u‴(1) = 0
#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using pinn::Residuals, pinn::Tensor;

Tensor exact(const Tensor& x) { return -x.square() * (x.square() - 4 * x + 6) / 24; }

Tensor beam(const Tensor& x, const Tensor& u) { return pinn::hessian(pinn::hessian(u, x), x) + 1; }

Residuals clamped(const Tensor& x, const Tensor& u) { return {u, pinn::jacobian(u, x)}; }

Residuals unloaded(const Tensor& x, const Tensor& u) {
  const Tensor moment = pinn::hessian(u, x);
  return {moment, pinn::jacobian(moment, x)};
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Interval span(0, 1);
  const pinn::PDE problem(span, beam,
                          {pinn::OperatorBC(span, clamped, {.part = "left"}),
                           pinn::OperatorBC(span, unloaded, {.part = "right"})},
                          flags.points({.num_boundary = 2, .num_test = 200, .solution = exact}));
  example::solve(runtime, flags, problem, pinn::FNN({1, 20, 20, 20, 1}, "tanh"),
                 {.adam = {.lr = 3e-3, .decay = {.steps = 8000}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 10'000, .num_domain = 30}, solve);
}
