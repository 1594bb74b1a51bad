// What a `Decomposed` network is made of.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <pinn/geometry/partition.hpp>
#include <pinn/nn/detail/architecture.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn::detail {

/// One subdomain's network.
struct Patch {
  /// The index of the patch's network in `PartitionOfUnity::networks()`.
  int kind = 0;
  /// The patch's geometry: the centre of its support, the reciprocals of the half sides, and each
  /// ramp's `at` and `slope`.
  std::vector<double> frame;
  /// The axis of each ramp, in ascending order.
  std::vector<int> ramp_axes;
  /// The offset of the patch's weights in the parameters; negative if this replica does not hold
  /// them.
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

/// The subdomains' networks and windows. The patches are numbered: first those of the fine
/// partition, and then those of the coarse ones.
class PartitionOfUnity {
 public:
  PartitionOfUnity(const std::vector<FNN>& networks, const Partition& fine,
                   const std::vector<Partition>& coarse);

  /// Returns a copy that holds only the weights of the patches `numbers`, in that order. The first
  /// `copies` of those patches are copies of other replicas'.
  [[nodiscard]] PartitionOfUnity holding(const std::vector<int>& numbers, int copies) const;

  /// Returns a network with no hidden layer that has the decomposition's inputs and outputs, and
  /// the factors and output transform that follow the sum.
  [[nodiscard]] FNN outline() const;
  [[nodiscard]] const std::vector<Partition>& levels() const { return levels_; }
  [[nodiscard]] const Partition& fine() const { return levels_.front(); }
  [[nodiscard]] const std::vector<FNN>& networks() const { return networks_; }
  [[nodiscard]] const Architecture& architecture(int kind) const { return architectures_[kind]; }
  [[nodiscard]] const std::vector<Patch>& patches() const { return patches_; }
  /// The numbers of the patches whose weights are held, in the order of the parameters.
  [[nodiscard]] const std::vector<int>& held() const { return held_; }
  [[nodiscard]] std::int64_t weight_count() const { return weight_count_; }
  [[nodiscard]] bool is_copy(const Patch& patch) const { return patch.offset < copied_weights_; }
  /// Returns a one-line description, which does not depend on which patches are held.
  [[nodiscard]] std::string text() const;

  /// Maps each patch that covers any of the points `x` to the row indices of the points it covers.
  [[nodiscard]] std::map<int, std::vector<std::int64_t>> visits(const Tensor& x) const;
  /// The sum of the networks times their windows.
  [[nodiscard]] Tensor sum_at(const Tensor& x, const Tensor& parameters) const;

 private:
  void hold(const std::vector<int>& numbers, int copies);

  std::vector<Partition> levels_;
  std::vector<FNN> networks_;
  std::vector<Architecture> architectures_;
  std::vector<Patch> patches_;
  std::vector<int> held_;
  std::int64_t weight_count_ = 0;
  std::int64_t copied_weights_ = 0;
};

// `framed_features` comes before a patch's layers, and `windowed` after them. `frame` has one row,
// or one for each point.
[[nodiscard]] Tensor framed_features(const FNN& network, const Tensor& x, const Tensor& frame);
[[nodiscard]] Tensor windowed(const Tensor& y, std::span<const int> ramp_axes, const Tensor& x,
                              const Tensor& frame);

}  // namespace pinn::detail
