#pragma once

#include <span>
#include <string>
#include <vector>

#include <pinn/nn/detail/neural_field.hpp>

namespace pinn::detail {

/// The field of a `Decomposed` network: a patch for each subdomain, first those of the fine
/// partition and then those of the coarse ones. A patch's frame has the centre of its support, the
/// reciprocals of the half sides, and each ramp's `at` and `slope`.
class PartitionOfUnity final : public NeuralField {
 public:
  PartitionOfUnity(const std::vector<FNN>& networks, const Partition& fine,
                   const std::vector<Partition>& coarse);

  /// Returns a network with no hidden layer that has the decomposition's inputs and outputs, and
  /// the factors and output transform that follow the sum.
  [[nodiscard]] FNN outline() const;

  [[nodiscard]] std::string text() const override;
  [[nodiscard]] Tensor features(const Patch& patch, const Tensor& x,
                                const Tensor& frame) const override;
  [[nodiscard]] Tensor windowed(const Patch& patch, const Tensor& y, const Tensor& x,
                                const Tensor& frame) const override;
  [[nodiscard]] Tensor outputs(const Tensor& x, const Tensor& parameters) const override;
  [[nodiscard]] std::span<const Partition> levels() const override { return levels_; }
  [[nodiscard]] Visits visits(const Tensor& x) const override;
  [[nodiscard]] Tensor points_of(const Patch& patch, const Tensor& x) const override;
  [[nodiscard]] FNN holding(const FNN& outline, const std::vector<int>& numbers,
                            int copies) const override;
  [[nodiscard]] FNN stand_in(const FNN& outline) const override;
  [[nodiscard]] std::vector<FNN> blueprint(const FNN& outline) const override;

 private:
  std::vector<Partition> levels_;
  std::vector<FNN> networks_;
  /// The axis of each ramp of each form's window, in ascending order.
  std::vector<std::vector<int>> ramp_axes_;
};

}  // namespace pinn::detail
