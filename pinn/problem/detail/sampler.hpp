// The points of a problem, as all ranks agree on them.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include <pinn/detail/state.hpp>
#include <pinn/problem/pde.hpp>

namespace pinn::detail {

/// Numbered points, any part of which can be made alone.
struct PointSet {
  std::int64_t size = 0;
  std::function<Points(Shard)> make;

  [[nodiscard]] Points all() const { return make({.begin = 0, .end = size}); }
  /// About `count` points, in short runs from all over the set.
  [[nodiscard]] Points some(std::int64_t count) const;
};

void check_batch_size(std::int64_t size);

class Sampler {
 public:
  Sampler(const PDE& problem, std::uint64_t seed, int replicas);

  void redraw(Region region);
  /// The rounds of the draws, and the number of interior points over all replicas.
  void save(State& state) const;
  void load(const State& state);

  /// The boundary points, then the interior points.
  [[nodiscard]] PointSet collocation() const;
  [[nodiscard]] PointSet test() const;
  /// Its observations, or the boundary points that `condition` applies to. If there are none, the
  /// error calls it `name`.
  [[nodiscard]] PointSet points_of(const Condition& condition, std::string_view name) const;

 private:
  [[nodiscard]] PointSet set_of(Region region, const Draw& draw) const;

  Geometry geometry_;
  Draw interior_;
  Draw boundary_;
  Draw test_;
};

}  // namespace pinn::detail
