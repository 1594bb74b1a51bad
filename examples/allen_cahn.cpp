// Phases that separate, with sharp fronts between them, periodic on [−1, 1]:
//
//   u_t = 0.0001·u_xx + 5u − 5u³,   u(x, 0) = x² cos πx
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"
#include "references/references.hpp"

namespace {

using example::column, pinn::Tensor;

constexpr double diffusion = 1e-4;

/// The start has a kink where the ends meet. Diffusion rounds it off at once, which the residual
/// cannot see and a network learns slowly, so the heat kernel's effect on the kink is put in.
Tensor from_start(const Tensor& x, const Tensor& y) {
  const Tensor position = column(x, 0);
  const Tensor time = column(x, 1);
  const Tensor reach = (4 * diffusion * time + 1e-20).sqrt();
  const Tensor gap = (1 - position.abs()) / reach;
  const Tensor rounding =
      reach * (std::numbers::inv_sqrtpi * exp(-gap.square()) - gap * (1 - gap.erf()));
  const Tensor start = (position.square() - 2 * rounding) * cos(std::numbers::pi * position);
  const Tensor fading = exp(-4 * time);
  return fading * start + (1 - fading) * y;
}

/// Errors grow as exp(5t), so early ones must weigh more.
Tensor allen_cahn(const Tensor& x, const Tensor& u) {
  const Tensor reaction = 5 * (u - u.pow(3));
  return exp(-2.5 * column(x, 1)) *
         (pinn::jacobian(u, x, 0, 1) - diffusion * pinn::laplacian(u, x) - reaction);
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::GeometryXTime domain(pinn::Interval(-1, 1), pinn::TimeDomain(0, 1));
  const auto truth = reference::allen_cahn(diffusion, reference::Ends::periodic);
  const pinn::PDE problem(domain, allen_cahn, {},
                          flags.points({.num_test = 25'000, .solution = example::field_of(truth)}));
  const pinn::FNN net({2, 32, 32, 32, 32, 1}, "tanh",
                      {.transforms = {.output = from_start},
                       .periodic = {{.axis = 0, .period = 2, .harmonics = 4}}});
  example::solve(runtime, flags, problem, net,
                 {.adam = {.lr = 5e-3, .decay = {.steps = 15'000}},
                  .refinement = {.method = pinn::Adaptive::rad, .period = 500}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 30'000, .num_domain = 2000}, solve);
}
