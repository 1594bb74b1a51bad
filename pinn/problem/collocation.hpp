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
  /// As a new model with this seed has them. Only weak scaling looks at `replicas`.
  explicit Collocation(const PDE& problem, std::uint64_t seed = 0, int replicas = 1);

  /// Where the residual is taken: boundary and initial points, anchors, then interior points.
  [[nodiscard]] Points training() const;
  [[nodiscard]] Points test() const;
  /// Those of the condition with this number. A periodic one has each point and then its image.
  [[nodiscard]] Points of_condition(std::size_t index) const;

  /// Initial points go with the boundary, and so do the points of conditions.
  void resample(Region region);
  /// More points for the residual, which resampling leaves. Conditions do not apply to them.
  void add_anchors(const Points& points);
  /// These take the place of those that were added, and until the interior is resampled, of all
  /// other points of the residual too.
  void replace_with_anchors(const Points& points);

  // Not part of the stable interface.
  explicit Collocation(detail::Sampler sampler);
  [[nodiscard]] const detail::Sampler& sampler() const { return sampler_; }

 private:
  detail::Sampler sampler_;
};

}  // namespace pinn
