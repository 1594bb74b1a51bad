// A thick pipe under an inner pressure of 1, in plane stress: a quarter of the ring 1 < r < 2.
// Lamé's solution is the radial displacement A·r + B/r.
#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using example::column, pinn::jacobian, pinn::Residuals, pinn::Tensor;

constexpr double nu = 0.3;

Tensor exact(const Tensor& x) {
  return x * ((1 - nu) + 4 * (1 + nu) / x.square().sum(1, true)) / 3;
}

/// Row `i` of the stress, for a Young's modulus of 1.
Tensor stress(const Tensor& x, const Tensor& u, int i) {
  const Tensor normal = (jacobian(u, x, i, i) + nu * jacobian(u, x, 1 - i, 1 - i)) / (1 - nu * nu);
  const Tensor shear = (jacobian(u, x, 0, 1) + jacobian(u, x, 1, 0)) / (2 + 2 * nu);
  return i == 0 ? at::cat({normal, shear}, 1) : at::cat({shear, normal}, 1);
}

Residuals equilibrium(const Tensor& x, const Tensor& u) {
  const auto divergence = [&](const Tensor& row) {
    return jacobian(row, x, 0, 0) + jacobian(row, x, 1, 1);
  };
  return {divergence(stress(x, u, 0)), divergence(stress(x, u, 1))};
}

pinn::DataResidual under(double pressure) {
  return [pressure](const Tensor& x, const Tensor& u, const Tensor& n) -> Residuals {
    const auto along = [&](int i) {
      return (stress(x, u, i) * n).sum(1, true) + pressure * column(n, i);
    };
    return {along(0), along(1)};
  };
}

Tensor shear(const Tensor& x, const Tensor& u) { return column(stress(x, u, 0), 1); }

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Geometry quadrant = pinn::Rectangle({0, 0}, {3, 3});
  const pinn::Geometry pipe = (quadrant.renamed("left", "cuts").renamed("bottom", "cuts") &
                               pinn::Disk({0, 0}, 2).named("outer")) -
                              pinn::Disk({0, 0}, 1).named("inner");
  const pinn::PDE problem(pipe, equilibrium,
                          {pinn::OperatorBC(pipe, under(1), {.part = "inner"}),
                           pinn::OperatorBC(pipe, under(0), {.part = "outer"}),
                           pinn::OperatorBC(pipe, shear, {.part = "cuts"})},
                          flags.points({.num_boundary = 200, .num_test = 5000, .solution = exact}));
  // A branch for each displacement, which vanishes on its plane of symmetry.
  const pinn::PFNN net(
      {2, {24, 24}, {24, 24}, 2}, "sin",
      {.normalization = {.mean = {1, 1}, .variance = {0.3, 0.3}},
       .factors = {quadrant.distance_factor({"left"}), quadrant.distance_factor({"bottom"})}});
  example::solve(runtime, flags, problem, net, {.adam = {.lr = 1e-2, .decay = {.steps = 8000}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 15'000, .num_domain = 400}, solve);
}
