#include <span>
#include <utility>

#include <pinn/geometry/detail/mesh/tree.hpp>

namespace pinn::detail::mesh {
namespace {

/// Twice the middle of the facet's box.
double position(const Tree::Entry& entry, int axis) {
  const auto& [a, b, c] = entry.simplex;
  return std::min({a[axis], b[axis], c[axis]}) + std::max({a[axis], b[axis], c[axis]});
}

/// Moves the lower half to the front, along the axis on which the entries spread most.
void halve(std::span<Tree::Entry> entries) {
  Box spread;
  for (const auto& e : entries) {
    spread.include(Vec3{position(e, 0), position(e, 1), position(e, 2)});
  }
  const Vec3 sides = spread.upper - spread.lower;
  const auto axis = static_cast<int>(std::ranges::max_element(sides) - sides.begin());
  std::ranges::nth_element(entries, entries.begin() + std::ssize(entries) / 2, {},
                           [=](const auto& e) { return std::pair(position(e, axis), e.facet); });
}

}  // namespace

Tree::Tree(const std::vector<Simplex>& simplices) {
  entries_.reserve(simplices.size());
  for (int i = 0; i < std::ssize(simplices); ++i) entries_.push_back({simplices[i], i});
  grow();
  fit_boxes();
}

void Tree::grow() {
  std::vector<Node> pending{{.begin = 0, .end = static_cast<int>(entries_.size())}};
  while (!pending.empty()) {
    const Node node = nodes_.emplace_back(pending.back());
    pending.pop_back();
    const auto entries = std::span(entries_).subspan(node.begin, node.end - node.begin);
    if (node.is_leaf()) {
      // Samples follow this order, so it must not be left to the standard library.
      std::ranges::sort(entries, {}, &Entry::facet);
      continue;
    }
    halve(entries);
    const int middle = node.begin + (node.end - node.begin) / 2;
    pending.push_back({.begin = middle, .end = node.end});
    pending.push_back({.begin = node.begin, .end = middle});
  }
}

void Tree::fit_boxes() {
  for (auto i = static_cast<int>(nodes_.size()) - 1; i >= 0; --i) {
    Node& node = nodes_[i];
    if (node.is_leaf()) {
      for (int k = node.begin; k < node.end; ++k) node.box.include(entries_[k].simplex.box());
      node.after = i + 1;
    } else {
      const Node& second = nodes_[nodes_[i + 1].after];
      node.box = nodes_[i + 1].box;
      node.box.include(second.box);
      node.after = second.after;
    }
  }
}

double Tree::distance(const Vec3& x) const { return std::sqrt(search(x, infinity, 0)); }

bool Tree::comes_within(const Vec3& x, double radius) const {
  const double squared = radius * radius;
  return search(x, squared, squared) < squared;
}

double Tree::search(const Vec3& x, double least, double enough) const {
  const auto candidate = [&](int i) { return std::pair(nodes_[i].box.squared_distance(x), i); };
  std::array<std::pair<double, int>, 32> pending{candidate(0)};  // one more than the greatest depth
  for (int size = 1; size > 0 && least >= enough;) {
    const auto [gap, i] = pending[--size];
    if (gap >= least) continue;
    if (!nodes_[i].is_leaf()) {
      const auto first = candidate(i + 1), second = candidate(nodes_[i + 1].after);
      pending[size++] = std::max(first, second);
      pending[size++] = std::min(first, second);
      continue;
    }
    for (int k = nodes_[i].begin; k < nodes_[i].end; ++k) {
      if (entries_[k].simplex.box().squared_distance(x) >= least) continue;
      const Vec3 offset = x - entries_[k].simplex.closest_point(x);
      least = std::min(least, dot(offset, offset));
    }
  }
  return least;
}

}  // namespace pinn::detail::mesh
