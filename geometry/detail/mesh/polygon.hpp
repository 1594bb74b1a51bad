#pragma once

#include <vector>

#include <pinn/geometry/detail/mesh/surface.hpp>

namespace pinn::detail::mesh {

/// Adds triangles that cover the polygon once and keep its winding. It may be concave or warped.
void add_polygon(Surface& surface, std::vector<int> corners, int label, Place place);

}  // namespace pinn::detail::mesh
