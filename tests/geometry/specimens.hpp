// Shapes for property tests, made at any size and place.
#pragma once

#include <array>
#include <cmath>
#include <random>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <pinn/geometry/shapes.hpp>

namespace pinn::test {

/// Where a specimen is put: its own coordinates, about 1 at most, are scaled and then shifted.
struct Site {
  double size = 1;
  /// The distance from the origin, in multiples of the size.
  double distance = 0;

  [[nodiscard]] std::vector<double> operator()(std::vector<double> x) const {
    const double shift = distance / std::sqrt(x.size());
    for (std::size_t a = 0; a < x.size(); ++a) x[a] = size * (x[a] + (a == 1 ? -shift : shift));
    return x;
  }
};

inline constexpr std::array<Site, 6> sites{
    {{1, 0}, {1e-6, 0}, {1e6, 0}, {0.7, 1000}, {1e-6, 1000}, {1e6, 1000}}};

/// Random trees of shapes, the same with every standard library.
class Forest {
 public:
  Forest(unsigned seed, Site site) : random_(seed), at_(site) {}

  /// Joins `leaves` primitives at random. Boxes lie on a lattice, so faces are often flush.
  Geometry tree(int dim, int leaves) {
    std::vector<Geometry> trees;
    trees.reserve(leaves);
    for (int i = 0; i < leaves; ++i) trees.push_back(dim == 2 ? flat_leaf() : solid_leaf());
    while (trees.size() > 1) {
      const Geometry last = trees.back();
      trees.pop_back();
      Geometry& other = trees[random_() % trees.size()];
      other = combine(other, last);
    }
    return trees[0];
  }

 private:
  double uniform(double from, double to) { return from + (to - from) * 0x1p-32 * random_(); }

  std::vector<double> place(int dim) {
    std::vector<double> x(dim);
    for (double& coordinate : x) coordinate = uniform(-0.4, 0.4);
    return x;
  }

  Geometry box(int dim) {
    std::vector<double> lower(dim);
    std::vector<double> upper(dim);
    for (int a = 0; a < dim; ++a) {
      lower[a] = -0.3 * std::floor(uniform(0, 3));
      upper[a] = lower[a] + 0.3 * std::floor(uniform(2, 4));
    }
    return Hypercube(at_(lower), at_(upper));
  }

  Geometry flat_leaf() {
    const std::vector<double> c = place(2);
    const double r = at_.size * uniform(0.3, 0.6);
    const double angle = uniform(0, 6);
    switch (random_() % 8) {
      case 0:
        return Disk(at_(c), r);
      case 1:
        return Ellipse(at_(c), r, r / 2, angle);
      case 2:
        return StarShaped(at_(c), r, {0, 0, r / 5}, {r / 7}).rotated(angle, at_(c));
      case 3:
        return Polygon({at_({-0.6, -0.6}), at_({0.6, -0.6}), at_(c), at_({-0.6, 0.6})});
      case 4:
        return box(2).rotated(angle, at_(c));
      default:
        return box(2);
    }
  }

  Geometry solid_leaf() {
    const std::vector<double> c = place(3);
    const double r = uniform(0.3, 0.6);
    switch (random_() % 6) {
      case 0:
        return Sphere(at_(c), at_.size * r);
      case 1:
        return Cylinder(at_({c[0], c[1], -0.6}), at_({c[2], c[1], 0.6}), at_.size * r);
      case 2:
        return box(3).rotated_about(c, 10 * r, at_(c));
      default:
        return box(3);
    }
  }

  /// A union stands in for an operation that leaves nothing.
  Geometry combine(const Geometry& a, const Geometry& b) {
    try {
      const auto choice = random_() % 5;
      if (choice < 2) return a - b;
      if (choice < 3) return a & b;
    } catch (const std::invalid_argument& error) {
      if (std::string_view(error.what()).find("is empty") == std::string_view::npos) throw;
    }
    return a | b;
  }

  std::mt19937 random_;
  Site at_;
};

}  // namespace pinn::test
