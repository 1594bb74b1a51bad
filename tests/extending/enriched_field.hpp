// A field that knows of a boundary layer: u = N₀(x) + exp(−x₀ / width) · N₁(x).
#pragma once

#include <memory>
#include <string>

#include <pinn/nn/detail/neural_field.hpp>

class EnrichedField final : public pinn::detail::NeuralField {
 public:
  EnrichedField(const pinn::FNN& network, double width)
      : NeuralField({network, network}), width_(width) {}

  [[nodiscard]] std::string text() const override {
    return "with a layer of width " + std::to_string(width_);
  }

  [[nodiscard]] pinn::Tensor windowed(const pinn::detail::Patch& patch, const pinn::Tensor& y,
                                      const pinn::Tensor& x,
                                      const pinn::Tensor& /*frame*/) const override {
    return patch.kind == 0 ? y : y.mul(x.narrow(1, 0, 1).div(-width_).exp());
  }

 private:
  double width_;
};

/// Returns the network to give to a `Model`.
inline pinn::FNN enriched(const pinn::FNN& network, double width) {
  return pinn::detail::AssembledNetwork(network.layers().front(), network.layers().back(),
                                        std::make_shared<EnrichedField>(network, width));
}
