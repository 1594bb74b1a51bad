#pragma once

#include <array>
#include <vector>

#include <pinn/geometry/detail/mesh/simplex.hpp>

namespace pinn::detail::mesh {

/// The spatial index: a balanced hierarchy of boxes over one or more facets.
class Tree {
 public:
  struct Entry {
    Simplex simplex;
    /// The facet's position in the list that the tree was made from.
    int facet = 0;
  };

  explicit Tree(const std::vector<Simplex>& simplices);

  [[nodiscard]] const Box& box() const { return nodes_.front().box; }
  /// Entries that are close in this list are close in space.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  /// Returns the distance from `x` to the closest point of any facet.
  [[nodiscard]] double distance(const Vec3& x) const;
  /// Whether some facet is closer to `x` than `radius`. This is much quicker than `distance`.
  [[nodiscard]] bool comes_within(const Vec3& x, double radius) const;

  /// Visits every entry whose box meets `box`, and a few nearby.
  template <class Visitor>
  void visit(const Box& box, const Visitor& visitor) const {
    for (std::size_t i = 0; i < nodes_.size();) {
      const Node& node = nodes_[i];
      const bool meets = node.box.meets(box);
      if (meets && node.is_leaf()) {
        for (int k = node.begin; k < node.end; ++k) visitor(entries_[k]);
      }
      i = meets ? i + 1 : node.after;
    }
  }

  /// Whether `x` is enclosed by the facets that `counts` selects, which must form closed shells.
  template <class Predicate>
  [[nodiscard]] bool encloses(const Vec3& x, const Predicate& counts) const {
    bool odd = false;
    visit({.lower = x, .upper{infinity, x[1], x[2]}}, [&](const Entry& entry) {
      if (counts(entry.facet) && entry.simplex.crosses_ray(x)) odd = !odd;
    });
    return odd;
  }

 private:
  static constexpr int leaf_size = 4;

  /// Nodes are in depth-first order: the first child follows its parent, and the second is `after`
  /// the first.
  struct Node {
    Box box;
    int begin = 0;
    int end = 0;
    /// The first node past this one's descendants.
    int after = 0;

    [[nodiscard]] bool is_leaf() const { return end - begin <= leaf_size; }
  };

  void grow();
  void fit_boxes();
  /// Returns the squared distance from `x` to the facets, or `least` if that is smaller. The search
  /// ends early once it has found a value under `enough`.
  [[nodiscard]] double search(const Vec3& x, double least, double enough) const;

  std::vector<Entry> entries_;
  std::vector<Node> nodes_;
};

}  // namespace pinn::detail::mesh
