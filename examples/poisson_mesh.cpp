// Poisson's equation inside a mesh, with a manufactured solution. The default is a torus.
//
//   ./run example poisson_mesh --mesh part.stl
#include <array>
#include <complex>
#include <numbers>
#include <vector>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using pinn::Tensor;
using std::numbers::pi;

pinn::Mesh torus() {
  constexpr int rings = 64;
  constexpr int sides = 32;
  const auto number = [](int ring, int side) { return ring % rings * sides + side % sides; };
  pinn::Points vertices(rings * sides, 3);
  std::vector<std::array<int, 3>> triangles;
  for (int i = 0; i < rings; ++i) {
    for (int j = 0; j < sides; ++j) {
      const std::complex tube = std::polar(0.4, 2 * pi * j / sides);
      const std::complex plan = std::polar(1 + tube.real(), 2 * pi * i / rings);
      vertices.row(number(i, j)) << plan.real(), plan.imag(), tube.imag();
      triangles.push_back({number(i, j), number(i + 1, j), number(i + 1, j + 1)});
      triangles.push_back({number(i, j), number(i + 1, j + 1), number(i, j + 1)});
    }
  }
  return {vertices, triangles};
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Mesh mesh = flags.mesh.empty() ? torus() : pinn::Mesh(flags.mesh);
  // Parts come in any units, and anywhere: move it into [−1, 1] on every axis.
  const auto& [lower, upper] = mesh.bounds();
  const Eigen::RowVectorXd shift = -(lower + upper) / 2;
  const pinn::Geometry part =
      mesh.translated({shift.begin(), shift.end()}).scaled(2 / (upper - lower).maxCoeff());

  const auto exact = [](const Tensor& x) { return sin(2 * x + 1).prod(1, /*keepdim=*/true); };
  const auto poisson = [&](const Tensor& x, const Tensor& u) {
    return pinn::laplacian(u, x) + 4 * part.dim() * exact(x);
  };
  const pinn::PDE problem(part, poisson, {pinn::DirichletBC(part, exact, {.num_points = 1000})},
                          flags.points({.num_test = 10'000, .solution = exact}));
  example::solve(
      runtime, flags, problem, pinn::FNN({part.dim(), 32, 32, 1}, "sin"),
      {.adam = {.lr = 1e-2, .decay = {.steps = 6000}}, .compile = {.loss_weights = {1, 30}}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(
      argc, argv, {.iterations = 10'000, .num_domain = 1000, .own_flag = example::OwnFlag::mesh},
      solve);
}
