// Finds the three coefficients of the Lorenz system from 40 points of one trajectory:
//
//   x′ = σ(y − x),   y′ = x(ρ − z) − y,   z′ = xy − βz
#include <cmath>

#include <pinn/pinn.hpp>

#include "common/example.hpp"
#include "references/references.hpp"

namespace {

using example::column, pinn::jacobian, pinn::Tensor;

constexpr reference::Lorenz truth{.sigma = 10, .rho = 15, .beta = 8.0 / 3};

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Variable sigma("sigma", 1);
  const pinn::Variable rho("rho", 1);
  const pinn::Variable beta("beta", 1);
  const auto lorenz = [&](const Tensor& t, const Tensor& u) -> pinn::Residuals {
    const Tensor x = column(u, 0);
    const Tensor y = column(u, 1);
    const Tensor z = column(u, 2);
    return {jacobian(u, t, 0) - sigma() * (y - x), jacobian(u, t, 1) - x * (rho() - z) + y,
            jacobian(u, t, 2) - x * y + beta() * z};
  };
  const Eigen::VectorXd times = Eigen::VectorXd::LinSpaced(40, 0, 3);
  const pinn::PointSetBC seen(times, reference::trajectory(truth, {-8, 7, 27}, times));
  const pinn::PDE problem(pinn::TimeDomain(0, 3), lorenz, {seen},
                          flags.points({.names = {"x", "y", "z"}}));
  const pinn::FNN net(
      {1, 32, 32, 3}, "tanh",
      {.transforms = {.output = [](const Tensor&, const Tensor& y) { return 10 * y; }},
       .fourier = {.sigmas = {4}, .count = 16}});
  example::solve(runtime, flags, problem, net,
                 {.adam = {.lr = 2e-2, .decay = {.steps = 6000}},
                  .compile = {.variables = {sigma, rho, beta}, .named_weights = {{"data", 30}}}},
                 [&](const pinn::Model& model) -> example::Figures {
                   return {{"error of sigma", std::abs(model.value(sigma) / truth.sigma - 1)},
                           {"error of rho", std::abs(model.value(rho) / truth.rho - 1)},
                           {"error of beta", std::abs(model.value(beta) / truth.beta - 1)}};
                 });
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 10'000, .num_domain = 400}, solve);
}
