#include <stdexcept>

#include <fmt/format.h>

#include <pinn/geometry/detail/mesh/surface.hpp>

namespace pinn::detail::mesh {

std::string to_string(Place place) {
  constexpr std::array units{"line", "byte", "triangle", "vertex"};
  return fmt::format("{} {}", units[static_cast<int>(place.unit)], place.number);
}

void refuse(Place place, std::string_view cause) {
  throw std::invalid_argument(fmt::format("{}: {}", to_string(place), cause));
}

void check_coordinate(double value, Place place) {
  if (!std::isfinite(value)) refuse(place, fmt::format("the coordinate {} is not finite", value));
  if (std::abs(value) > 1e30) refuse(place, fmt::format("the coordinate {} is beyond 1e30", value));
}

int Labels::label_of(const NameSet& names) {
  const auto [entry, is_new] = labels_.try_emplace(names, static_cast<int>(sets_.size()));
  if (is_new) sets_.push_back(names);
  return entry->second;
}

int Labels::united(int first, int second) {
  NameSet names = sets_[first];
  names.insert(sets_[second].begin(), sets_[second].end());
  return label_of(names);
}

Box Surface::box() const {
  Box box;
  for (const Facet& facet : facets) {
    for (const int corner : facet.corners) box.include(vertices[corner]);
  }
  return box;
}

}  // namespace pinn::detail::mesh
