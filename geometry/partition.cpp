// Queries on a partition. The functions that choose the cuts are in partitioners.cpp.
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/geometry/hypercube.hpp>
#include <pinn/geometry/partition.hpp>

namespace pinn {
namespace {

/// A subtree: its first cut, its first subdomain, and how many of those it has.
struct Branch {
  int cut = 0;
  int first = 0;
  int count = 1;

  [[nodiscard]] Branch below(const Partition::Cut& own) const {
    return {cut + 1, first, own.below};
  }
  [[nodiscard]] Branch above(const Partition::Cut& own) const {
    return {cut + own.below, first + own.below, count - own.below};
  }
};

struct Ways {
  bool below;
  bool above;
};

/// The part of `whole` on one side of a cut.
Partition::Subdomain side_of(Partition::Subdomain whole, const Partition::Cut& cut, bool is_above) {
  const auto& [axis, at, width, _] = cut;
  Bounds& support = whole.support;
  if (is_above) {
    whole.core.lower[axis] = at;
    support.lower[axis] = std::max(support.lower[axis], at - width / 2);
  } else {
    whole.core.upper[axis] = at;
    support.upper[axis] = std::min(support.upper[axis], at + width / 2);
  }
  if (width > 0) whole.ramps.push_back({axis, at, (is_above ? 1 : -1) / width});
  std::erase_if(whole.ramps, [&](const Partition::Ramp& ramp) {
    const double nearest = (ramp.slope > 0 ? support.lower : support.upper)[ramp.axis];
    return ramp.slope * (nearest - ramp.at) > 0.5 - 1e-9;  // the ramp is 1 all over the support
  });
  return whole;
}

bool parts(const Partition::Cut& cut, const Bounds& core, int count) {
  return cut.axis >= 0 && cut.axis < core.lower.size() && cut.at > core.lower[cut.axis] &&
         cut.at < core.upper[cut.axis] && cut.below >= 1 && cut.below < count;
}

}  // namespace

Partition::Partition(const Bounds& bounds, std::vector<Cut> cuts)
    : bounds_(bounds), cuts_(std::move(cuts)) {
  const auto& [lower, upper] = bounds;
  if (lower.size() == 0 || lower.size() != upper.size() || !(upper - lower).allFinite() ||
      (upper - lower).minCoeff() <= 0) {
    throw std::invalid_argument("a partition needs finite bounds that are not flat");
  }
  if (cuts_.size() >= 1 << 16) {
    throw std::invalid_argument("a partition has at most 65,536 subdomains");
  }
  std::vector<std::pair<Branch, Subdomain>> left{
      {{.count = static_cast<int>(cuts_.size()) + 1}, {bounds, bounds}}};
  while (!left.empty()) {
    auto [branch, whole] = std::move(left.back());
    left.pop_back();
    if (branch.count == 1) {
      subdomains_.push_back(std::move(whole));
      continue;
    }
    const Cut& cut = cuts_[branch.cut];
    if (!parts(cut, whole.core, branch.count) || !std::isfinite(cut.width) ||
        (overlaps() ? cut.width <= 0 : cut.width != 0)) {
      throw std::invalid_argument(
          fmt::format("cut {} of the partition, at {} on axis {} with a width of {}, does not fit",
                      branch.cut, cut.at, cut.axis, cut.width));
    }
    left.emplace_back(branch.above(cut), side_of(whole, cut, true));
    left.emplace_back(branch.below(cut), side_of(whole, cut, false));
  }
}

template <class Sides>
void Partition::descend(const Sides& sides, std::vector<int>& numbers) const {
  thread_local std::vector<Branch> left;
  left.assign({{.count = size()}});
  while (!left.empty()) {
    Branch branch = left.back();
    left.pop_back();
    while (branch.count > 1) {
      const Cut& cut = cuts_[branch.cut];
      const Ways ways = sides(cut);
      if (ways.below && ways.above) left.push_back(branch.above(cut));
      branch = ways.below ? branch.below(cut) : branch.above(cut);
    }
    numbers.push_back(branch.first);
  }
}

int Partition::locate(const Point& x) const {
  Branch branch{.count = size()};
  while (branch.count > 1) {
    const Cut& cut = cuts_[branch.cut];
    branch = x[cut.axis] < cut.at ? branch.below(cut) : branch.above(cut);
  }
  return branch.first;
}

void Partition::add_covering(const Point& x, std::vector<int>& numbers) const {
  descend(
      [&](const Cut& cut) {
        // On a cut of no width, both are false, which leads above.
        const double past = x[cut.axis] - cut.at;
        return Ways{.below = 2 * past < cut.width, .above = -2 * past < cut.width};
      },
      numbers);
}

std::vector<int> Partition::meeting(const Bounds& box) const {
  std::vector<int> numbers;
  descend(
      [&](const Cut& cut) {
        return Ways{box.lower[cut.axis] <= cut.at + cut.width / 2,
                    box.upper[cut.axis] >= cut.at - cut.width / 2};
      },
      numbers);
  return numbers;
}

std::vector<int> Partition::neighbours(int number) const {
  std::vector<int> numbers = meeting(subdomain(number).support);
  std::erase(numbers, number);
  return numbers;
}

std::vector<Partition::Face> Partition::faces() const {
  std::vector<Face> faces;
  for (int below = 0; below < size(); ++below) {
    const Bounds& core = subdomains_[below].core;
    for (const int above : meeting(core)) {
      const Bounds& other = subdomains_[above].core;
      const Bounds box{core.lower.cwiseMax(other.lower), core.upper.cwiseMin(other.upper)};
      const Eigen::RowVectorXd sides = box.upper - box.lower;
      int axis = 0;
      if (above > below && sides.minCoeff(&axis) == 0 && (sides.array() == 0).count() == 1) {
        faces.push_back({below, above, axis, box});
      }
    }
  }
  return faces;
}

Points Partition::sample(const Face& face, const Geometry& geometry, const Draw& draw) {
  const auto& [lower, upper] = face.box;
  const Eigen::Index others = lower.size() - 1;
  const Points unit = others == 0 ? Points(1, 0)
                                  : Hypercube(std::vector(others, 0.0), std::vector(others, 1.0))
                                        .sample(Region::interior, draw);
  Points points(unit.rows(), lower.size());
  Eigen::Index count = 0;
  for (const auto shares : unit.rowwise()) {
    points.row(count) = lower;
    for (Eigen::Index i = 0; i < others; ++i) {
      const Eigen::Index axis = i < face.axis ? i : i + 1;
      points(count, axis) += shares[i] * (upper[axis] - lower[axis]);
    }
    if (geometry.inside(points.row(count))) ++count;
  }
  return points.topRows(count);
}

}  // namespace pinn
