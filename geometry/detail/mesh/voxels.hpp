#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <pinn/geometry/detail/mesh/solid.hpp>

namespace pinn::detail::mesh {

/// A grid over a solid, which spares most points the casting of a ray: a cell that no facet's box
/// meets is all inside or all outside.
class Voxels {
 public:
  enum class State : std::uint8_t { outside, inside, mixed };

  explicit Voxels(const Solid& solid);

  [[nodiscard]] State state_at(const Vec3& x) const;

 private:
  using GridCell = std::array<int, 3>;

  /// Returns the cell of a point within the bounds. An index never decreases as its coordinate
  /// grows, whatever the rounding.
  [[nodiscard]] GridCell cell_at(const Vec3& x) const;
  [[nodiscard]] Vec3 centre_of(int index) const;
  [[nodiscard]] int index_of(const GridCell& cell) const;
  [[nodiscard]] std::vector<int> count_boxes(const Tree& tree) const;

  Box bounds_;
  GridCell counts_{1, 1, 1};
  /// Cells per unit of length.
  Vec3 density_{};
  /// The state of each cell, with the first axis running fastest.
  std::vector<State> states_;
};

}  // namespace pinn::detail::mesh
