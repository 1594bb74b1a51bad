// Shapes in the plane with a smooth boundary, other than the disk.
#pragma once

#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn {

/// `semimajor` lies along x, before the ellipse is turned by `angle` radians. As in DeepXDE, and
/// unlike in `rotated`, a positive angle turns it clockwise.
class Ellipse : public Geometry {
 public:
  Ellipse(const std::vector<double>& center, double semimajor, double semiminor, double angle = 0);
};

/// The points within r(θ) = radius + Σₖ coeffs_cos[k − 1] cos kθ + coeffs_sin[k − 1] sin kθ of
/// `center`. r must stay positive. Each list has up to 256 numbers; missing ones are zero.
class StarShaped : public Geometry {
 public:
  StarShaped(const std::vector<double>& center, double radius,
             const std::vector<double>& coeffs_cos, const std::vector<double>& coeffs_sin);
};

}  // namespace pinn
