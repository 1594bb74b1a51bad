#include <cstdint>
#include <numeric>
#include <unordered_map>

#include <pinn/detail/support/random.hpp>
#include <pinn/geometry/detail/mesh/weld.hpp>

namespace pinn::detail::mesh {
namespace {

/// The vertices kept so far, by the cell of a grid. They are more than the tolerance apart, so a
/// cell holds few.
class KeptVertices {
 public:
  KeptVertices(std::span<const Vec3> vertices, double tolerance)
      : vertices_(vertices), tolerance_(tolerance) {}

  /// Returns a kept vertex near `vertex`. If there is none, keeps and returns `vertex` itself.
  int find_or_keep(int vertex) {
    const GridCell first = cell_of(vertices_[vertex], -tolerance_);
    const GridCell last = cell_of(vertices_[vertex], tolerance_);
    for (std::int64_t i = first[0]; i <= last[0]; ++i) {
      for (std::int64_t j = first[1]; j <= last[1]; ++j) {
        for (std::int64_t k = first[2]; k <= last[2]; ++k) {
          if (const int near = find({i, j, k}, vertex); near != vertex) return near;
        }
      }
    }
    kept_.emplace(hash(cell_of(vertices_[vertex], 0)), vertex);
    return vertex;
  }

 private:
  using GridCell = std::array<std::int64_t, 3>;

  static std::uint64_t hash(const GridCell& cell) {
    return RandomKey(cell[0])[cell[1]][cell[2]].bits();
  }

  /// Zero, which many coordinates are, lies in the middle of a cell.
  [[nodiscard]] GridCell cell_of(const Vec3& x, double shift) const {
    const auto index = [&](int axis) { return std::llround((x[axis] + shift) / (8 * tolerance_)); };
    return {index(0), index(1), index(2)};
  }

  /// Returns the earliest match, so that the result does not depend on the order within the table.
  [[nodiscard]] int find(const GridCell& cell, int vertex) const {
    int found = vertex;
    for (auto [entry, end] = kept_.equal_range(hash(cell)); entry != end; ++entry) {
      if (max_norm(vertices_[entry->second] - vertices_[vertex]) <= tolerance_) {
        found = std::min(found, entry->second);
      }
    }
    return found;
  }

  std::span<const Vec3> vertices_;
  double tolerance_;
  std::unordered_multimap<std::uint64_t, int> kept_;
};

}  // namespace

double rounding_distance(const Box& box) {
  return std::max(1e-12 * box.size() + 1e-15 * box.magnitude(), 1e-100);
}

std::vector<int> weld(std::span<const Vec3> vertices, std::span<const int> chosen,
                      double tolerance) {
  std::vector<bool> is_chosen(vertices.size());
  for (const int vertex : chosen) is_chosen[vertex] = true;
  std::vector<int> replacements(vertices.size());
  std::iota(replacements.begin(), replacements.end(), 0);
  KeptVertices kept(vertices, tolerance);
  for (int& vertex : replacements) {
    if (is_chosen[vertex]) vertex = kept.find_or_keep(vertex);
  }
  return replacements;
}

}  // namespace pinn::detail::mesh
