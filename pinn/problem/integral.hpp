// Integrals of the solution: as results, such as a flux or a drag, and as constraints.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <pinn/distributed/runtime.hpp>
#include <pinn/problem/conditions.hpp>

namespace pinn {

struct IntegralOptions {
  /// For a boundary: one of the geometry's `boundary_names()`; empty means all.
  std::string part;
  /// About as many are used, with equal weights: a grid up to three axes, and Sobol's beyond.
  std::int64_t num_points = 1024;
  /// Coordinates that follow the geometry's own, for a shape in space at one time or parameter.
  std::vector<double> at;
};

/// Any integral, as a value. Its integrand may have several equations. Its geometry need not be the
/// problem's: a side of a shorter channel is a cross-section of a longer one.
class Integral {
 public:
  /// Not part of the stable interface.
  struct Parts {
    int dim = 0;
    /// A point, then its normal if it has one.
    Points rows;
    double weight = 0;
    DataResidual integrand;
  };
  [[nodiscard]] const Parts& parts() const { return parts_; }

 protected:
  Integral(const Geometry& geometry, Region region, DataResidual integrand,
           const IntegralOptions& options);

 private:
  Parts parts_;
};

/// ∫ integrand(x, u) dx
class DomainIntegral : public Integral {
 public:
  DomainIntegral(const Geometry& geometry, Residual integrand, const IntegralOptions& options = {});
};

/// ∫ integrand(x, u, n) ds, with the outward normals n (N, dim).
class BoundaryIntegral : public Integral {
 public:
  BoundaryIntegral(const Geometry& geometry, DataResidual integrand,
                   const IntegralOptions& options = {});
};

/// Collective. A number for each equation of the integrand, with the points split over all devices.
[[nodiscard]] std::vector<double> integrate(const Runtime& runtime, const Network& network,
                                            const Integral& integral);

/// Holds each equation's integral at its value. The loss is the square of the difference.
class IntegralBC : public Condition {
 public:
  IntegralBC(const Integral& integral, std::vector<double> values,
             const std::string& name = "integral");
};

}  // namespace pinn
