#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include <pinn/detail/support/random.hpp>
#include <pinn/geometry/detail/sequences.hpp>
#include <pinn/geometry/detail/sobol.hpp>

namespace pinn::detail {
namespace {

/// One coordinate of a point, given the point's number.
using Axis = std::function<double(std::uint64_t)>;

RandomKey key_of(const Draw& draw, Eigen::Index axis) {
  return RandomKey(draw.seed)[draw.round][axis];
}

std::uint64_t nth_prime(int n) {
  std::vector<std::uint64_t> primes{2};
  for (std::uint64_t candidate = 3; std::ssize(primes) <= n; candidate += 2) {
    if (std::ranges::none_of(primes, [=](auto prime) { return candidate % prime == 0; })) {
      primes.push_back(candidate);
    }
  }
  return primes.back();
}

template <class Base>
double radical_inverse(std::uint64_t index, Base base) {
  std::uint64_t reversed = 0;
  std::uint64_t scale = 1;
  for (; index > 0; index /= base, scale *= base) reversed = reversed * base + index % base;
  return static_cast<double>(reversed) / static_cast<double>(scale);
}

// The fixed sequences skip their point 0, which is a corner.
Axis halton_axis(int axis) {
  const auto in = [](auto base) -> Axis {
    return [base](std::uint64_t i) { return radical_inverse(i + 1, base); };
  };
  // A division by a constant is several times as fast.
  if (axis == 0) return in(std::integral_constant<std::uint64_t, 2>());
  return axis == 1 ? in(std::integral_constant<std::uint64_t, 3>()) : in(nth_prime(axis));
}

Axis even_axis(std::int64_t total) {
  return
      [=](std::uint64_t i) { return static_cast<double>(i + 1) / static_cast<double>(total + 1); };
}

Axis sobol_axis(int axis, bool is_early) {
  return [sobol = SobolAxis(axis, is_early)](std::uint64_t i) { return sobol(i + 1); };
}

Axis latin_axis(std::int64_t total, RandomKey key) {
  return [=](std::uint64_t i) {
    const auto stratum = static_cast<double>(shuffled(i, total, key[0]));
    return (stratum + key[1][i].uniform()) / static_cast<double>(total);
  };
}

Axis axis_of(const Draw& draw, int axis, int dim) {
  const RandomKey key = key_of(draw, axis);
  const auto shifted = [&](Axis fixed) -> Axis {
    if (draw.round == 0) return fixed;
    return [fixed, shift = key.uniform()](std::uint64_t i) {
      const double moved = fixed(i) + shift;
      return moved - std::floor(moved);
    };
  };
  switch (draw.sequence) {
    case Sequence::pseudo:
      return [key](std::uint64_t i) { return key[i].uniform(); };
    case Sequence::latin_hypercube:
      return latin_axis(draw.total, key);
    case Sequence::halton:
      return shifted(halton_axis(axis));
    case Sequence::hammersley:
      return shifted(dim > 1 && axis == dim - 1 ? even_axis(draw.total) : halton_axis(axis));
    case Sequence::sobol:
    case Sequence::early_sobol:
      return shifted(sobol_axis(axis, draw.sequence == Sequence::early_sobol));
    case Sequence::grid:
      break;
  }
  throw std::logic_error("a grid depends on the shape: use UnitGrid");
}

}  // namespace

// A Feistel network, repeated until it lands in range.
std::uint64_t shuffled(std::uint64_t index, std::uint64_t size, RandomKey key) {
  const auto half = (std::bit_width(size) + 1) / 2;
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  do {
    for (int pass = 0; pass < 4; ++pass) {
      const std::uint64_t low = index & mask;
      index = (low << half) | ((index >> half) ^ (key[pass][low].bits() & mask));
    }
  } while (index >= size);
  return index;
}

Points unit_points(const Draw& draw, int dim, Shard shard) {
  Points points(shard.size(), dim);
  for (int axis = 0; axis < dim; ++axis) {
    const Axis coordinate = axis_of(draw, axis, dim);
    for (Eigen::Index i = 0; i < points.rows(); ++i) points(i, axis) = coordinate(shard.begin + i);
  }
  return points;
}

UnitGrid::UnitGrid(const Draw& draw, const Eigen::RowVectorXd& sides)
    : cells_(sides.size()), offset_(sides.size()) {
  cells_.setConstant(draw.total > 0 ? 1 : 0);
  if (sides.size() == 1) cells_[0] = draw.total;
  while (size() < draw.total) {
    Eigen::Index coarsest = 0;
    (sides.transpose().array() / cells_.cast<double>()).maxCoeff(&coarsest);
    ++cells_[coarsest];
  }
  for (Eigen::Index axis = 0; axis < sides.size(); ++axis) {
    offset_[axis] = draw.round == 0 ? 0.5 : key_of(draw, axis).uniform();
  }
}

Eigen::RowVectorXd UnitGrid::point(std::int64_t index) const {
  Eigen::RowVectorXd point = offset_;
  for (Eigen::Index axis = point.size() - 1; axis >= 0; index /= cells_[axis--]) {
    point[axis] += static_cast<double>(index % cells_[axis]);
    point[axis] /= static_cast<double>(cells_[axis]);
  }
  return point;
}

}  // namespace pinn::detail
