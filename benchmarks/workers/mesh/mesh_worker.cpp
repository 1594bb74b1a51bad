// usage: mesh_worker MESH POINTS
// Times each use of a mesh on one thread, and prints a line for it: wall and CPU seconds, and name.
#include <chrono>
#include <ctime>
#include <exception>
#include <iostream>
#include <string>

#include <pinn/geometry/mesh.hpp>

namespace {

template <class Work>
auto timed(const std::string& name, const Work& work) {
  const auto wall_start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  auto result = work();
  const double cpu = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - wall_start;
  std::cout << wall.count() << ' ' << cpu << ' ' << name << '\n';
  return result;
}

void time_uses(const char* path, std::int64_t total) {
  using pinn::Region;
  const pinn::Mesh mesh = timed("read and index", [&] { return pinn::Mesh(path); });
  const pinn::Points interior = timed("interior points, Hammersley", [&] {
    return mesh.sample(Region::interior, {.total = total});
  });
  timed("interior points, pseudo", [&] {
    return mesh.sample(Region::interior, {.total = total, .sequence = pinn::Sequence::pseudo});
  });
  const pinn::Points boundary =
      timed("boundary points", [&] { return mesh.sample(Region::boundary, {.total = total}); });
  timed("their normals", [&] {
    pinn::Points normals(boundary.rows(), boundary.cols());
    for (Eigen::Index i = 0; i < normals.rows(); ++i) normals.row(i) = mesh.normal(boundary.row(i));
    return normals;
  });
  timed("signed distances of 1 in 10 interior points", [&] {
    double sum = 0;
    for (Eigen::Index i = 0; i < total / 10; ++i) sum += mesh.signed_distance(interior.row(i));
    return sum;
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: mesh_worker MESH POINTS\n";
    return 2;
  }
  try {
    time_uses(argv[1], std::stoll(argv[2]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
