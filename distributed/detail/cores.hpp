// How many threads a rank can run without getting in another's way.
#pragma once

#include <limits>

namespace pinn::detail {

struct Cores {
  /// The number of physical cores that this process may run on.
  int count = 1;
  /// The number of the first allowed core. Ranks with the same first core are taken to share all.
  int first = 0;
  /// The CPU time that the container allows, in cores.
  double quota = std::numeric_limits<double>::infinity();
};

struct Neighbours {
  int on_host = 1;
  int on_same_cores = 1;
};

[[nodiscard]] Cores usable_cores();
/// Returns one rank's share of the cores, which is under 1 if there are more ranks than cores.
[[nodiscard]] double share_of(const Cores& cores, Neighbours ranks);

}  // namespace pinn::detail
