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

/// The powers of 1/r give the network a fine resolution at the cylinder.
Tensor features(const Tensor& x) {
  const Tensor offset = x - 2;
  const Tensor squared = offset.square().sum(1, /*keepdim=*/true);
  return at::cat(
      {2 * tanh(column(offset, 0) / 4), column(offset, 1), offset / squared, squared.rsqrt() - 1},
      1);
}

/// Far from the cylinder the flow is Poiseuille's, so the network gives the difference.
Tensor with_poiseuille(const Tensor& x, const Tensor& y) {
  const Tensor speed = 6 / (height * height) * column(x, 1) * (height - column(x, 1));
  const Tensor pressure = 12 / (height * height * reynolds) * (length - column(x, 0));
  const Tensor off_cylinder = 1 - exp(-3 * ((x - 2).square().sum(1, true) - 0.25));
  const Tensor change = tanh(column(x, 0)) * y.slice(1, 0, 2);
  return at::cat({off_cylinder * speed * (1 + column(change, 0)),
                  off_cylinder * speed * column(change, 1), pressure + column(y, 2)},
                 1);
}

/// The force of the fluid on a surface whose normal `n` points out of the fluid.
Residuals traction(const Tensor& x, const Tensor& u, const Tensor& n) {
  const auto along = [&](int i) {
    return column(u, 2) * column(n, i) - (jacobian(u, x, i) * n).sum(1, true) / reynolds;
  };
  return {along(0), along(1)};
}

pinn::Geometry channel_up_to(double end) {
  return pinn::Rectangle({0, 0}, {end, height}) - pinn::Disk({2, 2}, 0.5).named("cylinder");
}

pinn::BoundaryIntegral flux_at(double position) {
  const auto speed = [](const Tensor&, const Tensor& u, const Tensor&) { return column(u, 0); };
  return {channel_up_to(position), speed, {.part = "right", .num_points = 64}};
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Geometry channel = channel_up_to(length);
  const pinn::Geometry near = channel & pinn::Disk({2.3, 2}, 1.6);
  const pinn::PDE problem(
      channel, example::navier_stokes(reynolds),
      {pinn::OperatorBC(channel, traction, {.part = "right", .num_points = 32}),
       pinn::IntegralBC(flux_at(2), {height}, "flux"),
       pinn::IntegralBC(flux_at(6), {height}, "flux"),
       pinn::IntegralBC(flux_at(18), {height}, "flux")},
      flags.points({.anchors = near.sample(pinn::Region::interior, {.total = 1000}),
                    .names = example::flow_equations()}));
  const pinn::FNN net({5, 32, 32, 32, 3}, "swish", {.transforms = {features, with_poiseuille}});
  example::solve(runtime, flags, problem, net,
                 {.adam = {.lr = 5e-3, .decay = {.steps = 8000}},
                  .compile = {.named_weights = {{"mass", 10}}}},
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
  return example::run(argc, argv, {.iterations = 15'000, .num_domain = 1200}, solve);
}
