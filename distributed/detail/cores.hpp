// How many threads a rank can run without getting in another's way.
#pragma once

#include <limits>

namespace pinn::detail {

struct Cores {
  /// Physical cores that this process may run on.
  int count = 1;
  /// The first of them. Ranks with the same one are taken to share all.
  int first = 0;
  /// Cores' worth of time that the container allows.
  double quota = std::numeric_limits<double>::infinity();
};

struct Neighbours {
  int on_host = 1;
  int on_same_cores = 1;
};

[[nodiscard]] Cores usable_cores();
/// Under one if there are more ranks than cores.
[[nodiscard]] double share_of(const Cores& cores, Neighbours ranks);

}  // namespace pinn::detail
