// What every reader produces: the facets of a boundary, not yet checked or joined.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <pinn/geometry/detail/mesh/simplex.hpp>

namespace pinn::detail::mesh {

/// Where in the input something came from.
struct Place {
  enum class Unit : std::uint8_t { line, byte, triangle, vertex };

  std::uint32_t number = 0;
  Unit unit = Unit::line;
};

/// Formats a place for a message, such as "line 12".
[[nodiscard]] std::string to_string(Place place);
/// Throws std::invalid_argument with the place and the cause.
[[noreturn]] void refuse(Place place, std::string_view cause);
/// Refuses a value that is not finite, or so large that products of several could overflow.
void check_coordinate(double value, Place place);

/// Numbers the sets of names that facets carry. Label 0 is the empty set.
class Labels {
 public:
  using NameSet = std::set<std::string>;

  [[nodiscard]] int label_of(const NameSet& names);
  /// The label with the names of both.
  [[nodiscard]] int united(int first, int second);
  [[nodiscard]] const NameSet& names_of(int label) const { return sets_[label]; }

 private:
  std::vector<NameSet> sets_{NameSet{}};
  std::map<NameSet, int> labels_{{NameSet{}, 0}};
};

/// A triangle, or in the plane a segment, whose last corner is then repeated.
struct Facet {
  std::array<int, 3> corners{};
  int label = 0;
  Place place;
};

struct Surface {
  int dim = 3;
  std::vector<Vec3> vertices;
  std::vector<Facet> facets;
  Labels labels;
  /// Whether the facets face away from cells that fill the solid. If not, their winding is a guess.
  bool bounds_cells = false;

  [[nodiscard]] Simplex simplex(const Facet& facet) const {
    const auto [a, b, c] = facet.corners;
    return {.a = vertices[a], .b = vertices[b], .c = vertices[c]};
  }
  /// Returns the bounding box of the vertices that facets use.
  [[nodiscard]] Box box() const;
};

}  // namespace pinn::detail::mesh
