#pragma once

#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn {

/// A box with sides along the axes, in any dimension. Bounds are finite, and `lower` is under
/// `upper` on every axis. The ends of its first three axes are named "left" and "right", "bottom"
/// and "top", "back" and "front".
class Hypercube : public Geometry {
 public:
  Hypercube(const std::vector<double>& lower, const std::vector<double>& upper);
};

/// A box in one dimension. Its boundary points alternate between the two ends.
class Interval : public Hypercube {
 public:
  Interval(double left, double right);
};

class Rectangle : public Hypercube {
 public:
  Rectangle(const std::vector<double>& lower, const std::vector<double>& upper);
};

class Cuboid : public Hypercube {
 public:
  Cuboid(const std::vector<double>& lower, const std::vector<double>& upper);
};

}  // namespace pinn
