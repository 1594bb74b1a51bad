#include <pinn/nn/decomposed.hpp>
#include <pinn/nn/detail/patchwork.hpp>

namespace pinn {

Decomposed::Decomposed(const std::vector<FNN>& networks, const Partition& partition,
                       const std::vector<Partition>& coarse)
    : Decomposed(detail::Patchwork(networks, partition, coarse)) {}

Decomposed::Decomposed(const detail::Patchwork& patchwork)
    : FNN(std::make_shared<const detail::Patchwork>(patchwork)) {}

}  // namespace pinn
