#pragma once

#include <cstdint>
#include <vector>

namespace pinn::detail {

/// How a replica's parameters of a decomposed network fall into runs: one for each patch that it
/// holds, and one for the variables. A run is joint if another replica has it too.
struct Sparsity {
  struct Segment {
    std::int64_t offset = 0;
    std::int64_t size = 0;
    /// Where it starts among the joint parameters of all replicas; negative if it is not joint.
    std::int64_t joint = -1;
  };

  /// By their offsets. There are none for one network.
  std::vector<Segment> segments;
  // Over all replicas.
  std::int64_t joint_parameters = 0;
  std::int64_t parameters = 0;
};

}  // namespace pinn::detail
