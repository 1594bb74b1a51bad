#pragma once

#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn {

/// A polygon of 3 to 10,000 vertices in order, either way round; the first may be repeated at the
/// end. It need not be convex, but its edges may not cross or touch.
class Polygon : public Geometry {
 public:
  explicit Polygon(const std::vector<std::vector<double>>& vertices);
};

class Triangle : public Polygon {
 public:
  Triangle(const std::vector<double>& a, const std::vector<double>& b,
           const std::vector<double>& c);
};

}  // namespace pinn
