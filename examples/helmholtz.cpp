// The Helmholtz equation on the unit square, with k = 4π:
//
//   −Δu − k²u = k² sin(kx) sin(ky),   u = 0 on the boundary
//
//   ./run helmholtz
//   ./run helmholtz --ranks 2 --constraint soft --iterations 50000
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using pinn::Tensor;

constexpr double k = 4 * std::numbers::pi;

Tensor exact(const Tensor& x) { return sin(k * x).prod(1, /*keepdim=*/true); }

Tensor helmholtz(const Tensor& x, const Tensor& u) {
  return -pinn::laplacian(u, x) - k * k * (u + exact(x));
}

Tensor zero_on_boundary(const Tensor& x, const Tensor& y) {
  return (x * (1 - x)).prod(1, /*keepdim=*/true) * y;
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Rectangle square({0, 0}, {1, 1});
  pinn::Transforms transforms;
  std::vector<pinn::Condition> conditions;
  std::vector<double> weights{1};
  if (flags.constraint == example::Constraint::hard) {
    transforms.output = zero_on_boundary;
  } else {
    conditions.push_back(pinn::DirichletBC(square, 0.0));
    weights.push_back(100);
  }

  const pinn::PDE problem(square, helmholtz, conditions,
                          flags.points({.num_boundary = 80, .num_test = 3600, .solution = exact}));
  const pinn::FNN net({2, 150, 150, 150, 1}, "sin", {.transforms = transforms});

  pinn::Model model(runtime, problem, net, flags.model_options());
  model.compile(
      flags.optimizer_or(pinn::Adam{.lr = 1e-3}),
      {.loss_weights = weights, .metrics = {"l2 relative error"}, .engine = flags.engine});
  example::report(model, example::train(model, flags), flags);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(
      argc, argv, {.iterations = 5000, .num_domain = 400, .own_flag = example::OwnFlag::constraint},
      solve);
}
