#pragma once

#include <vector>

#include <pinn/geometry/partition.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn {

/// A network for each subdomain, which sees its support scaled to [−1, 1] along every axis.
///
/// If the partition overlaps, the solution is the sum of the networks times their windows (FBPINN).
/// If not, a point has the network of its subdomain, and a model ties the networks together as
/// `PDEOptions::interfaces` says (XPINN, cPINN). Each `coarse` partition, which overlaps or is one
/// subdomain, adds another such sum of networks like the first.
///
/// The networks have no input transform, no normalization and no code. The output transform and the
/// factors of the first apply to the whole solution, and the others have none. The parameters are
/// those of one subdomain after another, and then of the coarse ones.
class Decomposed : public FNN {
 public:
  Decomposed(const FNN& network, const Partition& partition,
             const std::vector<Partition>& coarse = {})
      : Decomposed(std::vector{network}, partition, coarse) {}
  /// `networks` holds either one network for all subdomains, or one for each.
  Decomposed(const std::vector<FNN>& networks, const Partition& partition,
             const std::vector<Partition>& coarse = {});

  /// This constructor is not part of the stable interface.
  explicit Decomposed(const detail::PartitionOfUnity& decomposition);
};

}  // namespace pinn
