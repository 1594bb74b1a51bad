#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <pinn/geometry/geometry.hpp>

namespace pinn::detail {

/// Numbered rows, any part of which can be made alone.
struct PointSet {
  std::int64_t size = 0;
  std::function<Points(Shard)> make;

  [[nodiscard]] Points all() const { return make({.begin = 0, .end = size}); }
  /// About `count` rows, in short runs from all over the set.
  [[nodiscard]] Points some(std::int64_t count) const;
};

/// A grid, unless that would leave most of many axes at their middle.
[[nodiscard]] inline Draw even_draw(const Geometry& geometry, std::int64_t total) {
  return {total, geometry.dim() <= 4 ? Sequence::grid : Sequence::pseudo};
}

[[nodiscard]] PointSet set_of(Points rows);
[[nodiscard]] PointSet set_of(const Geometry& geometry, Region region, const Draw& draw);
[[nodiscard]] PointSet joined(const PointSet& first, const PointSet& second);
/// `count` of its rows, one from each of as many runs.
[[nodiscard]] PointSet thinned(const PointSet& set, std::int64_t count);
/// It looks through all of `set` once.
[[nodiscard]] PointSet without(const PointSet& set, const Predicate& is_dropped);

/// Either may have no rows, and then any number of columns.
[[nodiscard]] Points stacked(const Points& top, const Points& bottom);
[[nodiscard]] Points rows_where(const Points& rows, const Predicate& holds);
[[nodiscard]] std::optional<std::int64_t> first_row_not_finite(const Points& rows);

void check_points(const Points& points, int dim, std::string_view name);
void check_batch_size(std::int64_t size);

}  // namespace pinn::detail
