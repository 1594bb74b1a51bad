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
  /// Which of the patchwork's networks it is.
  int kind = 0;
  /// The centre of its support, the reciprocals of the half sides, and each ramp's `at` and
  /// `slope`.
  std::vector<double> frame;
  /// In order.
  std::vector<int> ramp_axes;
  /// Of its weights among the parameters; negative where they are another replica's.
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

/// The patches are numbered: first the fine partition's, and then the coarse ones'.
class PartitionOfUnity {
 public:
  PartitionOfUnity(const std::vector<FNN>& networks, const Partition& fine,
                   const std::vector<Partition>& coarse);

  /// With the weights of some patches alone, in this order. The first `copies` are borrowed.
  [[nodiscard]] PartitionOfUnity holding(const std::vector<int>& numbers, int copies) const;

  /// A network with no hidden layer that has the inputs and outputs, and all that follows the sum.
  [[nodiscard]] FNN outline() const;
  [[nodiscard]] const std::vector<Partition>& levels() const { return levels_; }
  [[nodiscard]] const Partition& fine() const { return levels_.front(); }
  [[nodiscard]] const std::vector<FNN>& networks() const { return networks_; }
  [[nodiscard]] const Architecture& architecture(int kind) const { return architectures_[kind]; }
  [[nodiscard]] const std::vector<Patch>& patches() const { return patches_; }
  /// The numbers of the patches whose weights there are, in their order.
  [[nodiscard]] const std::vector<int>& held() const { return held_; }
  [[nodiscard]] std::int64_t weight_count() const { return weight_count_; }
  [[nodiscard]] bool is_copy(const Patch& patch) const { return patch.offset < copied_weights_; }
  /// One line, which is the same whatever is held.
  [[nodiscard]] std::string text() const;

  /// For each patch that covers any of the points `x`, the numbers of their rows.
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

// What comes before and after a patch's layers. `frame` has one row, or one for each point.
[[nodiscard]] Tensor framed_features(const FNN& network, const Tensor& x, const Tensor& frame);
[[nodiscard]] Tensor windowed(const Tensor& y, std::span<const int> ramp_axes, const Tensor& x,
                              const Tensor& frame);

}  // namespace pinn::detail
