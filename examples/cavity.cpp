// Steady flow in the unit square under a sliding lid, at Re = 100. It is compared with the
// velocities of Ghia, Ghia and Shin on the two centre lines.
#include <algorithm>
#include <cmath>

#include <pinn/pinn.hpp>

#include "common/example.hpp"
#include "references/references.hpp"

namespace {

using example::column, pinn::Tensor;

/// The velocity jumps at the lid's ends, where it depends on the angle alone.
Tensor with_angles(const Tensor& x) {
  const Tensor depth = 1 - column(x, 1);
  return at::cat({4 * x - 2, depth.atan2(column(x, 0)), depth.atan2(1 - column(x, 0))}, 1);
}

/// The pressure is infinite at the lid's ends, so the residuals must count for less near them.
pinn::Residuals flow(const Tensor& x, const Tensor& u) {
  const auto far_from = [&](double end) {
    return tanh(6 * (column(x, 0) - end).hypot(1 - column(x, 1)));
  };
  const Tensor weight = far_from(0) * far_from(1);
  pinn::Residuals residuals = example::navier_stokes(100)(x, u);
  for (Tensor& residual : residuals.equations) residual = residual * weight;
  return residuals;
}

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
      box, flow,
      {pinn::OperatorBC(box, moving_at(1), {.part = "lid", .num_points = 100}),
       pinn::OperatorBC(box, moving_at(0), {.part = "walls", .num_points = 300})},
      flags.points({.names = example::flow_equations()}));
  const pinn::FNN net({4, 32, 32, 32, 3}, "swish", {.transforms = {.input = with_angles}});
  example::solve(runtime, flags, problem, net,
                 {.adam = {.lr = 5e-3, .decay = {.steps = 10'000}},
                  .compile = {.named_weights = {{"mass", 10}, {"lid", 3}, {"walls", 10}}}},
                 [](const pinn::Model& model) -> example::Figures {
                   return {{"largest error of u", error_of(model, 0, reference::cavity_u)},
                           {"largest error of v", error_of(model, 1, reference::cavity_v)}};
                 });
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 20'000, .num_domain = 2000}, solve);
}
