// The Helmholtz equation of helmholtz.cpp with many more waves, and a small network for each:
//
//   ./run example helmholtz_decomposed
//   ./run example helmholtz_decomposed --wavenumber 32 --time-limit 600
//
// Adam stalls on it, so the optimiser is `auto` by default. `--subdomains 1` takes one network of
// the same size instead.
#include <algorithm>
#include <cmath>
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using pinn::Partition, pinn::Tensor;

pinn::FNN many_networks(const pinn::Geometry& square, int count) {
  constexpr double overlap = 0.6;
  const auto side = static_cast<int>(std::sqrt(count));
  return pinn::Decomposed(pinn::FNN({2, 16, 1}, "sin"),
                          side * side == count ? Partition::grid(square, {side, side}, overlap)
                                               : Partition::bisection(square, count, overlap));
}

/// Returns one network with about as many weights as `count` subdomains have, whose initial weights
/// reach the wavenumber `k`.
pinn::FNN one_network(int count, double k) {
  const auto width = static_cast<int>(std::sqrt(65 * count / 2));
  const double variance = 3 / (width * k * k);
  return {
      {2, width, width, width, 1}, "sin", {.normalization = {{0.5, 0.5}, {variance, variance}}}};
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const double k = flags.wavenumber * std::numbers::pi;
  const auto exact = [k](const Tensor& x) { return sin(k * x).prod(1, /*keepdim=*/true); };
  const auto helmholtz = [=](const Tensor& x, const Tensor& u) {
    return pinn::laplacian(u, x) / (k * k) + u + exact(x);
  };
  const pinn::Rectangle square({0, 0}, {1, 1});
  const int waves = std::clamp(flags.wavenumber / 2, 1, 256);
  const int count = flags.subdomains > 1 ? flags.subdomains : waves * waves;

  pinn::PDEOptions points =
      flags.points({.num_boundary = 100 * waves, .num_test = 40'000, .solution = exact});
  if (points.num_domain == 0) points.num_domain = 200 * count;
  const pinn::PDE problem(square, helmholtz, {pinn::DirichletBC(square, 0.0)}, points);
  example::solve(runtime, flags, problem,
                 flags.subdomains == 1 ? one_network(count, k) : many_networks(square, count),
                 {.adam = {.lr = 2e-2, .decay = {.steps = 3000}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv,
                      {.iterations = 6000,
                       .optimizer = example::Method::automatic,
                       .own_flag = example::OwnFlag::subdomains},
                      solve);
}
