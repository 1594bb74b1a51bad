// Joins loose facets into closed shells. `close_seams` and `wind_shells` throw
// std::invalid_argument.
#pragma once

#include <vector>

#include <pinn/geometry/detail/mesh/surface.hpp>

namespace pinn::detail::mesh {

/// Welds vertices that differ by rounding, and drops the facets that collapse. Along edges that
/// are still open it then welds as far as single precision errs.
void close_seams(Surface& surface);

/// Winds the facets of each connected shell alike, and returns each facet's shell, numbered from 0.
/// Refuses a surface that is open, not manifold or one-sided.
[[nodiscard]] std::vector<int> wind_shells(Surface& surface);

/// Turns a facet over.
void flip(Facet& facet, int dim);

}  // namespace pinn::detail::mesh
