#include <pinn/nn/decomposed.hpp>
#include <pinn/nn/detail/partition_of_unity.hpp>

namespace pinn {

Decomposed::Decomposed(const std::vector<FNN>& networks, const Partition& partition,
                       const std::vector<Partition>& coarse)
    : Decomposed(detail::PartitionOfUnity(networks, partition, coarse)) {}

Decomposed::Decomposed(const detail::PartitionOfUnity& decomposition)
    : FNN(decomposition.outline(),
          std::make_shared<const detail::PartitionOfUnity>(decomposition)) {}

}  // namespace pinn
