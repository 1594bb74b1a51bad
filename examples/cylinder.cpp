// Steady flow past a cylinder in a channel, at Re = 20: the benchmark 2D-1 of Schäfer and Turek.
// Lengths are in diameters, and speeds in the mean inflow. The drag coefficient is 5.5795.
//
// Small residuals alone let the flow leak away, so the flux is held at several cross-sections.
#include <cmath>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using example::column, pinn::jacobian, pinn::Residuals, pinn::Tensor;

constexpr double reynolds = 20;
constexpr double length = 22;
constexpr double height = 4.1;

/// Far from the cylinder the flow is Poiseuille's, so the network gives the difference.
Tensor with_poiseuille(const Tensor& x, const Tensor& y) {
  const Tensor speed = 6 / (height * height) * column(x, 1) * (height - column(x, 1));
  const Tensor pressure = 12 / (height * height * reynolds) * (length - column(x, 0));
  const Tensor free = speed * tanh(column(x, 0));
  const Tensor off_cylinder = tanh(2 * ((x - 2).norm(2, {1}, true) - 0.5));
  return at::cat({off_cylinder * (speed / tanh(2 * (column(x, 1) - 2).square().add(4).sqrt() - 1) +
                                  free * column(y, 0)),
                  off_cylinder * free * column(y, 1), pressure + column(y, 2)},
                 1);
}

/// The force of the fluid on a surface whose normal `n` points out of the fluid.
Residuals traction(const Tensor& x, const Tensor& u, const Tensor& n) {
  const auto along = [&](int i) {
    return column(u, 2) * column(n, i) - (jacobian(u, x, i) * n).sum(1, true) / reynolds;
  };
  return {along(0), along(1)};
}

pinn::BoundaryIntegral flux_at(double position) {
  const auto speed = [](const Tensor&, const Tensor& u, const Tensor&) { return column(u, 0); };
  return {pinn::Rectangle({0, 0}, {position, height}), speed, {.part = "right", .num_points = 48}};
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Geometry channel =
      pinn::Rectangle({0, 0}, {length, height}).renamed("right", "outlet") -
      pinn::Disk({2, 2}, 0.5).named("cylinder");
  const pinn::Geometry near = channel & pinn::Disk({2.3, 2}, 1.6);
  const pinn::PDE problem(
      channel, example::navier_stokes(reynolds),
      {pinn::OperatorBC(channel, traction, {.part = "outlet", .num_points = 32}),
       pinn::IntegralBC(flux_at(3), {height}, "flux"),
       pinn::IntegralBC(flux_at(6), {height}, "flux"),
       pinn::IntegralBC(flux_at(12), {height}, "flux")},
      flags.points({.anchors = near.sample(pinn::Region::interior, {.total = 1000}),
                    .names = example::flow_equations()}));
  const pinn::Field stretched = [](const Tensor& x) {
    return at::cat({2 * tanh((column(x, 0) - 2) / 3), column(x, 1) - 2}, 1);
  };
  const pinn::FNN net({2, 32, 32, 32, 32, 3}, "tanh", {.transforms = {stretched, with_poiseuille}});
  example::solve(runtime, flags, problem, net, {.adam = {.lr = 5e-3, .decay = {.steps = 12'000}}},
                 [&](const pinn::Model& model) -> example::Figures {
                   const auto total = [&](const pinn::Integral& integral) {
                     return pinn::integrate(runtime, model.network(), integral);
                   };
                   const std::vector force =
                       total(pinn::BoundaryIntegral(channel, traction, {.part = "cylinder"}));
                   return {{"drag", 2 * force[0]},
                           {"error of the drag", std::abs(2 * force[0] / 5.5795 - 1)},
                           {"lift", 2 * force[1]},
                           {"flux out over flux in", total(flux_at(length))[0] / height}};
                 });
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 25'000, .num_domain = 1500}, solve);
}
