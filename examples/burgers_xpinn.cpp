// Burgers' equation of burgers.cpp, in subdomains of space and time that do not overlap. Those
// along the front are narrow, and so have their detail at an easy scale.
#include <numbers>

#include <pinn/pinn.hpp>

#include "common/example.hpp"
#include "references/references.hpp"

namespace {

using example::column, pinn::jacobian, pinn::Tensor;
using std::numbers::pi;

constexpr double nu = 0.01 / pi;

Tensor burgers(const Tensor& x, const Tensor& u) {
  return jacobian(u, x, 0, 1) + u * jacobian(u, x, 0, 0) - nu * pinn::laplacian(u, x);
}

void solve(const pinn::Runtime& runtime, const example::Flags& flags) {
  const pinn::GeometryXTime domain(pinn::Interval(-1, 1), pinn::TimeDomain(0, 1));
  const auto start = [](const Tensor& x) { return -sin(pi * column(x, 0)); };
  const pinn::PDE problem(domain, burgers,
                          {pinn::DirichletBC(domain, 0.0), pinn::IC(domain, start)},
                          flags.points({.num_boundary = 100,
                                        .num_initial = 200,
                                        .num_test = 25'000,
                                        .solution = example::field_of(reference::burgers(nu))}));
  const auto partition = pinn::Partition::layers(domain, {{-0.1, 0.1}, {0.4}});
  example::solve(runtime, flags, problem,
                 pinn::Decomposed(pinn::FNN({2, 12, 12, 12, 1}, "tanh"), partition),
                 {.adam = {.lr = 5e-3, .decay = {.steps = 10'000}},
                  .compile = {.named_weights = {{"dirichlet", 10},
                                                {"initial", 10},
                                                {"interface value", 10},
                                                {"interface flux", 0.1}}},
                  .refinement = {.method = pinn::Adaptive::rad, .period = 500}});
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, {.iterations = 20'000, .num_domain = 3000}, solve);
}
