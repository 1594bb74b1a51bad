#pragma once

#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn {

/// A solid cylinder in three dimensions, with the parts "side", "bottom" (the base) and "top".
class Cylinder : public Geometry {
 public:
  Cylinder(const std::vector<double>& base_center, const std::vector<double>& top_center,
           double radius);
};

}  // namespace pinn
