// The Helmholtz equation of helmholtz.cpp with many more waves, and a small network for each:
//
//   ./run example helmholtz_decomposed --optimizer auto
//   ./run example helmholtz_decomposed --optimizer auto --wavenumber 32 --time-limit 600
#include <algorithm>
#include <cmath>
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using pinn::Partition, pinn::Tensor;

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const double k = flags.wavenumber * std::numbers::pi;
  const auto exact = [k](const Tensor& x) { return sin(k * x).prod(1, /*keepdim=*/true); };
  const auto helmholtz = [=](const Tensor& x, const Tensor& u) {
    return pinn::laplacian(u, x) / (k * k) + u + exact(x);
  };
  const pinn::Rectangle square({0, 0}, {1, 1});
  const int waves = std::clamp(flags.wavenumber / 2, 1, 256);
  const int count = flags.subdomains > 0 ? flags.subdomains : waves * waves;
  const auto side = static_cast<int>(std::sqrt(count));
  const double overlap = 0.6;
  const Partition partition = side * side == count ? Partition::grid(square, {side, side}, overlap)
                                                   : Partition::bisection(square, count, overlap);

  pinn::PDEOptions points =
      flags.points({.num_boundary = 100 * side, .num_test = 40'000, .solution = exact});
  if (points.num_domain == 0) points.num_domain = 200 * count;
  const pinn::PDE problem(square, helmholtz, {pinn::DirichletBC(square, 0.0)}, points);
  example::solve(runtime, flags, problem, pinn::Decomposed(pinn::FNN({2, 16, 1}, "sin"), partition),
                 {.adam = {.lr = 2e-2, .decay = {.steps = 3000}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 6000, .own_flag = example::OwnFlag::subdomains},
                      solve);
}
