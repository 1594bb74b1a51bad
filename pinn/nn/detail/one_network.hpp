#pragma once

#include <string>
#include <vector>

#include <pinn/nn/detail/neural_field.hpp>

namespace pinn::detail {

/// The field of an `FNN` or a `PFNN`: one patch, with no window.
class OneNetwork final : public NeuralField {
 public:
  explicit OneNetwork(const FNN& network);

  [[nodiscard]] std::string text() const override { return text_; }
  [[nodiscard]] Tensor outputs(const Tensor& x, const Tensor& parameters) const override;
  [[nodiscard]] Tensor initial_parameters(std::uint64_t seed) const override;
  [[nodiscard]] bool takes_one_sweep() const override { return true; }
  [[nodiscard]] FNN stand_in(const FNN& outline) const override;
  [[nodiscard]] std::vector<FNN> blueprint(const FNN& outline) const override { return {outline}; }
  [[nodiscard]] ArrayShapes arrays() const override;

 private:
  std::string text_;
};

/// Returns a network of one small hidden layer, with the inputs, outputs and options of `outline`.
[[nodiscard]] FNN small_network_like(const FNN& outline);

}  // namespace pinn::detail
