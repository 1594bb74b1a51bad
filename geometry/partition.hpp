// A geometry cut into subdomains by planes across its axes, of space or of time.
#pragma once

#include <vector>

#include <pinn/geometry/geometry.hpp>

namespace pinn {

/// A tree of cuts, whose leaves are the subdomains: boxes that fill a geometry's bounds. Those with
/// numbers close together lie close together. There are at most 65,536.
///
/// `overlap`, from 0 to 1, is the width of the zone around a cut in which one side fades into the
/// other, as a share of the narrowest subdomain at that cut. Bad arguments throw
/// std::invalid_argument.
class Partition {
 public:
  /// The plane x[axis] = at. A point on it counts as above.
  struct Cut {
    int axis = 0;
    double at = 0;
    /// The width of the zone of overlap, half of which is on each side.
    double width = 0;
    /// How many of the subdomains that this cut separates lie below it.
    int below = 1;

    friend bool operator==(const Cut&, const Cut&) = default;
  };

  /// A factor of a window: s(1/2 + slope · (x[axis] − at)), where s rises from 0 at 0 to 1 at 1.
  struct Ramp {
    int axis = 0;
    double at = 0;
    double slope = 0;
  };

  struct Subdomain {
    Bounds core;
    /// The core with its zones of overlap, outside which its window is zero.
    Bounds support;
    /// The ramps whose product is the window. All windows sum to 1 wherever s(t) + s(1 − t) = 1.
    std::vector<Ramp> ramps;
  };

  /// The face where two cores meet. Its normal is along `axis`, from `below` to `above`.
  struct Face {
    int below = 0;
    int above = 0;
    int axis = 0;
    /// The extent of the face, which is flat along `axis`.
    Bounds box;
  };

  /// Cuts the bounds into equal boxes, `counts` of them along each axis. A box with nothing of the
  /// geometry in it joins one beside it.
  [[nodiscard]] static Partition grid(const Geometry& geometry, const std::vector<int>& counts,
                                      double overlap = 0);
  /// Cuts the bounds at increasing `planes` of your own along each axis, as between materials. A
  /// box with nothing of the geometry in it joins one beside it.
  [[nodiscard]] static Partition layers(const Geometry& geometry,
                                        const std::vector<std::vector<double>>& planes,
                                        double overlap = 0);
  /// Halves the longest side again and again, so that `count` subdomains have equal shares of
  /// `points`, or by default of the geometry.
  [[nodiscard]] static Partition bisection(const Geometry& geometry, int count, double overlap = 0,
                                           const Points& points = {});
  /// Builds a partition from its tree: `cuts` has the first cut, then those below it, and then
  /// those above. Their widths are all zero or all positive.
  Partition(const Bounds& bounds, std::vector<Cut> cuts);

  [[nodiscard]] int size() const { return static_cast<int>(subdomains_.size()); }
  [[nodiscard]] int dim() const { return static_cast<int>(bounds_.lower.size()); }
  [[nodiscard]] bool overlaps() const { return !cuts_.empty() && cuts_.front().width > 0; }
  [[nodiscard]] const Bounds& bounds() const { return bounds_; }
  [[nodiscard]] const std::vector<Cut>& cuts() const { return cuts_; }
  [[nodiscard]] const Subdomain& subdomain(int number) const { return subdomains_.at(number); }

  // In the queries below, the outermost subdomains extend past the bounds.

  /// Returns the subdomain whose core contains `x`.
  [[nodiscard]] int locate(const Point& x) const;
  /// Appends the subdomains whose window is not zero at `x`, in order.
  void add_covering(const Point& x, std::vector<int>& numbers) const;
  /// Returns the subdomains whose support meets the closed `box`, in order.
  [[nodiscard]] std::vector<int> meeting(const Bounds& box) const;
  /// Returns the other subdomains whose support meets that of `number`, if only at a corner.
  [[nodiscard]] std::vector<int> neighbours(int number) const;

  [[nodiscard]] std::vector<Face> faces() const;
  /// Draws points on the face, and returns those in `geometry`. A face in one dimension is a point.
  [[nodiscard]] static Points sample(const Face& face, const Geometry& geometry, const Draw& draw);

 private:
  /// Walks down the tree, to the sides of each cut that `sides` gives, and appends the leaves.
  template <class Sides>
  void descend(const Sides& sides, std::vector<int>& numbers) const;
  [[nodiscard]] Partition with_overlap(double overlap) const;

  Bounds bounds_;
  std::vector<Cut> cuts_;
  std::vector<Subdomain> subdomains_;
};

}  // namespace pinn
