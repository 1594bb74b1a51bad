#pragma once

#include <cstdint>
#include <vector>

#include <pinn/derivatives/residual.hpp>
#include <pinn/geometry/geometry.hpp>
#include <pinn/problem/conditions.hpp>

namespace pinn {

/// Whether `num_domain` counts the points of all replicas together, or those of each.
enum class Scaling : std::uint8_t { strong, weak };

struct PDEOptions {
  std::int64_t num_domain = 0;
  std::int64_t num_boundary = 0;
  /// The size of an interior grid for test losses and metrics; 0 uses the training points.
  std::int64_t num_test = 0;
  Sequence train_distribution = Sequence::hammersley;
  Scaling scaling = Scaling::strong;
  /// The true solution, if it is known. Only metrics use it.
  Field solution;
  /// Collocation points in each step, over all replicas under either scaling; 0 is all of them.
  std::int64_t batch_size = 0;
  /// Splits the points of the conditions among the replicas too, which pays for large sets.
  bool shard_conditions = false;
};

/// An equation on a geometry, with its conditions.
///
/// The residual is taken at the interior and the boundary points, which are split among the
/// replicas. Every replica holds all points of each condition, unless they are sharded too.
class PDE {
 public:
  PDE(Geometry geometry, Residual residual, std::vector<Condition> conditions, PDEOptions options);

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const Residual& residual() const { return residual_; }
  [[nodiscard]] const std::vector<Condition>& conditions() const { return conditions_; }
  [[nodiscard]] const PDEOptions& options() const { return options_; }

 private:
  Geometry geometry_;
  Residual residual_;
  std::vector<Condition> conditions_;
  PDEOptions options_;
};

}  // namespace pinn
