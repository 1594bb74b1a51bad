#include <algorithm>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include <pinn/detail/support/random.hpp>
#include <pinn/problem/detail/sampler.hpp>

namespace pinn::detail {
namespace {

Points stacked(const Points& top, const Points& bottom) {
  Points both(top.rows() + bottom.rows(), top.cols());
  both.topRows(top.rows()) = top;
  both.bottomRows(bottom.rows()) = bottom;
  return both;
}

/// The part of `shard` within [first, first + size), counted from `first`.
Shard part_within(Shard shard, std::int64_t first, std::int64_t size) {
  const auto clamp = [&](std::int64_t i) { return std::clamp<std::int64_t>(i - first, 0, size); };
  return {.begin = clamp(shard.begin), .end = clamp(shard.end)};
}

Draw training_draw(std::int64_t total, const PDE& problem, RandomKey key) {
  return {.total = total, .sequence = problem.options().train_distribution, .seed = key.bits()};
}

}  // namespace

Points PointSet::some(std::int64_t count) const {
  if (size <= count) return all();
  constexpr int runs = 32;
  Points points = make({});
  for (int run = 0; run < runs; ++run) {
    const std::int64_t first = shard_of(size, run, runs).begin;
    points = stacked(points, make({.begin = first, .end = first + count / runs}));
  }
  return points;
}

void check_batch_size(std::int64_t size) {
  if (size >= 0 && size < std::int64_t{1} << 31) return;
  throw std::invalid_argument(
      fmt::format("batch_size is {}, but must be from 0 to 2^31 - 1", size));
}

Sampler::Sampler(const PDE& problem, std::uint64_t seed, int replicas)
    : geometry_(problem.geometry()),
      interior_(training_draw(problem.options().num_domain, problem, RandomKey(~seed)[0])),
      boundary_(training_draw(problem.options().num_boundary, problem, RandomKey(~seed)[1])),
      test_{.total = problem.options().num_test, .sequence = Sequence::grid} {
  if (problem.options().scaling == Scaling::weak) interior_.total *= replicas;
}

void Sampler::redraw(Region region) {
  ++(region == Region::interior ? interior_ : boundary_).round;
}

void Sampler::save(State& state) const {
  state.put_count("interior.points", interior_.total);
  state.put_count("interior.round", static_cast<std::int64_t>(interior_.round));
  state.put_count("boundary.round", static_cast<std::int64_t>(boundary_.round));
}

void Sampler::load(const State& state) {
  interior_.total = state.count("interior.points");
  interior_.round = state.count("interior.round");
  boundary_.round = state.count("boundary.round");
}

PointSet Sampler::set_of(Region region, const Draw& draw) const {
  return {.size = geometry_.count(region, draw),
          .make = [=, geometry = geometry_](Shard s) { return geometry.sample(region, draw, s); }};
}

PointSet Sampler::collocation() const {
  const PointSet boundary = set_of(Region::boundary, boundary_);
  const PointSet interior = set_of(Region::interior, interior_);
  return {.size = boundary.size + interior.size, .make = [=](Shard shard) {
            return stacked(boundary.make(part_within(shard, 0, boundary.size)),
                           interior.make(part_within(shard, boundary.size, interior.size)));
          }};
}

PointSet Sampler::test() const {
  return test_.total > 0 ? set_of(Region::interior, test_) : collocation();
}

PointSet Sampler::points_of(const Condition& condition, std::string_view name) const {
  if (const Observations* data = condition.observations()) {
    return {.size = data->rows.rows(),
            .make = [data](Shard s) -> Points { return data->rows.middleRows(s.begin, s.size()); }};
  }
  const Points boundary = geometry_.sample(Region::boundary, boundary_);
  std::vector<Eigen::Index> rows;
  for (Eigen::Index row = 0; row < boundary.rows(); ++row) {
    if (condition.applies_to(boundary.row(row))) rows.push_back(row);
  }
  if (rows.empty()) {
    throw std::invalid_argument(
        fmt::format("the condition \"{}\" matches none of the {} boundary points; check its "
                    "predicate, or raise num_boundary",
                    name, boundary.rows()));
  }
  const Points points = boundary(rows, Eigen::seqN(0, boundary.cols()));
  return {.size = points.rows(),
          .make = [points](Shard s) -> Points { return points.middleRows(s.begin, s.size()); }};
}

}  // namespace pinn::detail
