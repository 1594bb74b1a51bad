#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <pinn/geometry/geometry.hpp>

namespace pinn::detail {

/// A set of numbered rows, any contiguous range of which can be generated on its own.
struct PointSet {
  std::int64_t size = 0;
  std::function<Points(Shard)> make;

  [[nodiscard]] Points all() const { return make({.begin = 0, .end = size}); }
  /// Returns about `count` rows, in short contiguous ranges from all over the set.
  [[nodiscard]] Points some(std::int64_t count) const;
};

/// Returns a draw of evenly spread points: a grid up to four axes, and random points beyond, where
/// a grid would leave most axes at their middle.
[[nodiscard]] inline Draw even_draw(const Geometry& geometry, std::int64_t total) {
  return {total, geometry.dim() <= 4 ? Sequence::grid : Sequence::pseudo};
}

[[nodiscard]] PointSet set_of(Points rows);
[[nodiscard]] PointSet set_of(const Geometry& geometry, Region region, const Draw& draw);
[[nodiscard]] PointSet joined(const PointSet& first, const PointSet& second);
/// Returns `count` rows of `set`, one from each of `count` contiguous ranges.
[[nodiscard]] PointSet thinned(const PointSet& set, std::int64_t count);
/// Returns `set` without the rows where `is_dropped` holds. The call scans all of `set` once.
[[nodiscard]] PointSet without(const PointSet& set, const Predicate& is_dropped);

/// Puts `top` above `bottom`. Either may have no rows, and then any number of columns.
[[nodiscard]] Points stacked(const Points& top, const Points& bottom);
[[nodiscard]] Points rows_where(const Points& rows, const Predicate& holds);
[[nodiscard]] std::optional<std::int64_t> first_row_not_finite(const Points& rows);

void check_points(const Points& points, int dim, std::string_view name);
void check_batch_size(std::int64_t size);

}  // namespace pinn::detail
