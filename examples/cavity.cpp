// Steady flow in the unit square under a sliding lid, at Re = 100. It is compared with the
// velocities of Ghia, Ghia and Shin on the two centre lines.
#include <algorithm>
#include <cmath>

#include <pinn/pinn.hpp>

#include "common/example.hpp"
#include "references/references.hpp"

namespace {

using example::column, pinn::Tensor;

/// The largest error of the velocity `component`, on the centre line that it crosses.
double error_of(const pinn::Model& model, int component, const auto& stations) {
  double largest = 0;
  for (const reference::Station& station : stations) {
    pinn::Points x{{0.5, 0.5}};
    x(1 - component) = station.position;
    const auto found = column(model.predict(x), component).item<double>();
    largest = std::max(largest, std::abs(found - station.velocity));
  }
  return largest;
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Geometry box = pinn::Rectangle({0, 0}, {1, 1})
                                 .renamed("top", "lid")
                                 .renamed("left", "walls")
                                 .renamed("right", "walls")
                                 .renamed("bottom", "walls");
  const auto moving_at = [](double speed) {
    return [speed](const Tensor&, const Tensor& u) -> pinn::Residuals {
      return {column(u, 0) - speed, column(u, 1)};
    };
  };
  const pinn::PDE problem(
      box, example::navier_stokes(100),
      {pinn::OperatorBC(box, moving_at(1), {.part = "lid", .num_points = 100}),
       pinn::OperatorBC(box, moving_at(0), {.part = "walls", .num_points = 300})},
      flags.points({.names = example::flow_equations()}));
  const pinn::FNN net({2, 32, 32, 32, 32, 3}, "tanh",
                      {.normalization = {.mean = {0.5, 0.5}, .variance = {0.08, 0.08}}});
  example::solve(runtime, flags, problem, net, {.adam = {.lr = 5e-3, .decay = {.steps = 12'000}}},
                 [](const pinn::Model& model) -> example::Figures {
                   return {{"largest error of u", error_of(model, 0, reference::cavity_u)},
                           {"largest error of v", error_of(model, 1, reference::cavity_v)}};
                 });
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 20'000, .num_domain = 2000}, solve);
}
