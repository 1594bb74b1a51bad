// Draws points with `dim` coordinates from an atlas, which must not be empty.
#pragma once

#include <pinn/geometry/detail/atlas.hpp>

namespace pinn::detail {

[[nodiscard]] std::int64_t count_in(const Atlas& atlas, const Draw& draw);
[[nodiscard]] Points sample_in(const Atlas& atlas, int dim, const Draw& draw, Shard shard);
/// Whether the atlas keeps enough of its candidates to be sampled: about one in 10,000.
[[nodiscard]] bool can_be_sampled(const Atlas& atlas);

}  // namespace pinn::detail
