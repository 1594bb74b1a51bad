// Times Adam's step on COLUMNS by ROWS overlapping subdomains, each a unit square with a wave and
// 256 points. Rank 0 prints the median seconds, and the most bytes of memory and of traffic with
// neighbours that a rank has.
#include <algorithm>
#include <iostream>
#include <numbers>
#include <string>

#include <pinn/pinn.hpp>

int main(int argc, char** argv) try {
  using pinn::Tensor;
  if (argc != 4) throw std::invalid_argument("usage: decomposition_worker COLUMNS ROWS STEPS");
  const int columns = std::stoi(argv[1]);
  const int rows = std::stoi(argv[2]);
  const pinn::Runtime runtime({.threads = 1, .devices = "cpu"});

  constexpr double k = 2 * std::numbers::pi;
  const auto helmholtz = [](const Tensor& x, const Tensor& u) {
    return pinn::laplacian(u, x) / (k * k) + u + sin(k * x).prod(1, /*keepdim=*/true);
  };
  const pinn::Rectangle plate({0, 0}, {1.0 * columns, 1.0 * rows});
  const pinn::PDE problem(
      plate, helmholtz, {pinn::DirichletBC(plate, 0.0)},
      {.num_domain = 256 * columns * rows, .num_boundary = 32 * (columns + rows)});
  const pinn::Decomposed network(pinn::FNN({2, 16, 16, 1}, "tanh"),
                                 pinn::Partition::grid(plate, {columns, rows}, 0.5));
  pinn::Model model(runtime, problem, network, {.log = nullptr});
  model.compile(pinn::Adam());
  const double seconds = model.train({.iterations = std::stoi(argv[3])}).seconds_per_step;

  std::int64_t memory = 0;
  std::int64_t traffic = 0;
  const pinn::Profile profile =
      model.train({.iterations = 1, .profile = true}).profile.value_or(pinn::Profile());
  for (const pinn::ReplicaProfile& replica : profile.replicas) {
    memory = std::max(memory, replica.peak_memory);
    traffic = std::max(traffic, replica.bytes_to_neighbours);
  }
  if (runtime.rank() == 0) std::cout << seconds << ' ' << memory << ' ' << traffic << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
