// Finds a diffusivity D from readings of the temperature in a rod with cold ends:
//
//   u_t = D·u_xx,   u(0, t) = u(1, t) = 0,   and the initial state is unknown
//
//   ./run example inverse_diffusion --data readings.csv    # with the columns x, t and u
//
// Without a file, the readings are of an exact solution with D = 0.1.
#include <cmath>
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"

namespace {

using pinn::Tensor;
using std::numbers::pi;

constexpr double truth = 0.1;

double exact(double x, double t) {
  const auto mode = [=](double k) { return std::exp(-truth * k * k * t) * std::sin(k * x); };
  return mode(pi) + mode(2 * pi) / 2;
}

pinn::PointSetBC readings(const pinn::Geometry& domain, const std::filesystem::path& file) {
  if (!file.empty()) return {pinn::read_columns(file, {"x", "t"}), pinn::read_columns(file, {"u"})};
  const pinn::Points x = domain.sample(pinn::Region::interior, {.total = 50});
  return {x, x.col(0).binaryExpr(x.col(1), &exact)};
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::Variable diffusivity("D", 1, {.lower = 0});
  const auto heat = [&](const Tensor& x, const Tensor& u) {
    return pinn::jacobian(u, x, 0, 1) - diffusivity() * pinn::laplacian(u, x);
  };
  const pinn::GeometryXTime domain(pinn::Interval(0, 1), pinn::TimeDomain(0, 1));
  const bool is_known = flags.data.empty();
  const pinn::PDE problem(
      domain, heat, {readings(domain, flags.data)},
      flags.points({.num_test = 2500, .solution = is_known ? example::field_of(exact) : nullptr}));
  const pinn::FNN net({2, 20, 20, 20, 1}, "tanh", {.factors = {domain.distance_factor()}});
  example::solve(runtime, flags, problem, net,
                 {.adam = {.lr = 1e-2, .decay = {.steps = 5000}},
                  .compile = {.loss_weights = {1, 30}, .variables = {diffusivity}}},
                 [&](const pinn::Model& model) -> example::Figures {
                   if (!is_known) return {};
                   return {{"error of D", std::abs(model.value(diffusivity) / truth - 1)}};
                 });
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv,
                      {.iterations = 6000, .num_domain = 400, .own_flag = example::OwnFlag::data},
                      solve);
}
