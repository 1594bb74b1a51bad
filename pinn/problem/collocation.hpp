#pragma once

#include <cstddef>
#include <cstdint>

#include <pinn/problem/detail/sampler.hpp>

namespace pinn {

/// The points of a problem, over all ranks, as a value. It makes them when it is asked, and
/// involves no other rank. `Model::points` and `Model::set_points` take it out of a model and put
/// it back.
class Collocation {
 public:
  /// Starts with the points of a new model with this seed. Only weak scaling uses `replicas`.
  explicit Collocation(const PDE& problem, std::uint64_t seed = 0, int replicas = 1);

  /// Returns the points where the residual is taken: boundary and initial points, anchors, then
  /// interior points.
  [[nodiscard]] Points training() const;
  [[nodiscard]] Points test() const;
  /// Returns the points of condition `index`. A periodic one has each point and then its image.
  [[nodiscard]] Points of_condition(std::size_t index) const;

  /// Draws new points in `region`. Initial points and the points of conditions are redrawn with the
  /// boundary.
  void resample(Region region);
  /// Adds points for the residual, which resampling leaves alone. Conditions do not apply to them.
  void add_anchors(const Points& points);
  /// Replaces the added anchors with `points`. Until the interior is resampled, they replace all
  /// other points of the residual too.
  void replace_with_anchors(const Points& points);

  // Not part of the stable interface.
  explicit Collocation(detail::Sampler sampler);
  [[nodiscard]] const detail::Sampler& sampler() const { return sampler_; }

 private:
  detail::Sampler sampler_;
};

}  // namespace pinn
