#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <pinn/detail/support/random.hpp>
#include <pinn/problem/detail/point_set.hpp>

namespace pinn::detail {
namespace {

/// The part of `shard` within [first, first + size), counted from `first`.
Shard part_within(Shard shard, std::int64_t first, std::int64_t size) {
  const auto clamp = [&](std::int64_t i) { return std::clamp<std::int64_t>(i - first, 0, size); };
  return {.begin = clamp(shard.begin), .end = clamp(shard.end)};
}

}  // namespace

Points PointSet::some(std::int64_t count) const {
  if (size <= count) return all();
  constexpr int runs = 32;
  Points points;
  for (int run = 0; run < runs; ++run) {
    const std::int64_t first = shard_of(size, run, runs).begin;
    points = stacked(points, make({.begin = first, .end = first + count / runs}));
  }
  return points;
}

PointSet set_of(Points rows) {
  const auto shared = std::make_shared<const Points>(std::move(rows));
  return {.size = shared->rows(),
          .make = [shared](Shard s) -> Points { return shared->middleRows(s.begin, s.size()); }};
}

PointSet set_of(const Geometry& geometry, Region region, const Draw& draw) {
  if (draw.total == 0) return set_of(Points(0, geometry.dim()));
  return {.size = geometry.count(region, draw), .make = [=](Shard s) {
            return s.size() == 0 ? Points(0, geometry.dim()) : geometry.sample(region, draw, s);
          }};
}

PointSet joined(const PointSet& first, const PointSet& second) {
  if (first.size == 0 || second.size == 0) return second.size == 0 ? first : second;
  return {.size = first.size + second.size, .make = [=](Shard shard) {
            return stacked(first.make(part_within(shard, 0, first.size)),
                           second.make(part_within(shard, first.size, second.size)));
          }};
}

PointSet thinned(const PointSet& set, std::int64_t count) {
  const Points all = set.all();
  std::vector<std::int64_t> numbers(count);
  // A stride alone would fall in step with the digits of a sequence, so each row is jittered.
  for (std::int64_t i = 0; i < count; ++i) {
    const Shard run = shard_of(set.size, static_cast<int>(i), static_cast<int>(count));
    numbers[i] = run.begin + static_cast<std::int64_t>(RandomKey(i).bits() % run.size());
  }
  return set_of(all(numbers, Eigen::indexing::all));
}

PointSet without(const PointSet& set, const Predicate& is_dropped) {
  constexpr std::int64_t block = 1 << 20;
  // `gaps` has, for each dropped row, the number of kept rows before it.
  std::vector<std::int64_t> gaps;
  for (std::int64_t first = 0; first < set.size; first += block) {
    const Points rows = set.make({first, std::min(first + block, set.size)});
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
      if (is_dropped(rows.row(i))) gaps.push_back(first + i - std::ssize(gaps));
    }
  }
  return {.size = set.size - std::ssize(gaps), .make = [=](Shard shard) {
            const auto place = [&](std::int64_t kept) {
              return kept + (std::ranges::lower_bound(gaps, kept) - gaps.begin());
            };
            return rows_where(set.make({place(shard.begin), place(shard.end)}),
                              std::not_fn(is_dropped));
          }};
}

Points stacked(const Points& top, const Points& bottom) {
  if (top.rows() == 0 || bottom.rows() == 0) return bottom.rows() == 0 ? top : bottom;
  Points both(top.rows() + bottom.rows(), top.cols());
  both.topRows(top.rows()) = top;
  both.bottomRows(bottom.rows()) = bottom;
  return both;
}

Points rows_where(const Points& rows, const Predicate& holds) {
  Points kept(rows.rows(), rows.cols());
  Eigen::Index count = 0;
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    if (holds(rows.row(i))) kept.row(count++) = rows.row(i);
  }
  return kept.topRows(count);
}

std::optional<std::int64_t> first_row_not_finite(const Points& rows) {
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    if (!rows.row(row).allFinite()) return row;
  }
  return {};
}

void check_points(const Points& points, int dim, std::string_view name) {
  if (points.rows() > 0 && points.cols() != dim) {
    throw std::invalid_argument(fmt::format("the {} have {} coordinates, but the geometry has {}",
                                            name, points.cols(), dim));
  }
  if (const auto row = first_row_not_finite(points)) {
    throw std::invalid_argument(
        fmt::format("the {} have a number that is not finite in row {}", name, *row));
  }
}

void check_batch_size(std::int64_t size) {
  if (size >= 0 && size < std::int64_t{1} << 31) return;
  throw std::invalid_argument(
      fmt::format("batch_size is {}, but must be from 0 to 2^31 - 1", size));
}

}  // namespace pinn::detail
