#pragma once

#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn {

/// A solid ball in two dimensions or more.
class Hypersphere : public Geometry {
 public:
  Hypersphere(const std::vector<double>& center, double radius);
};

class Disk : public Hypersphere {
 public:
  Disk(const std::vector<double>& center, double radius);
};

class Sphere : public Hypersphere {
 public:
  Sphere(const std::vector<double>& center, double radius);
};

}  // namespace pinn
