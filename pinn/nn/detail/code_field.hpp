#pragma once

#include <optional>
#include <string>
#include <utility>

#include <pinn/detail/tensors.hpp>
#include <pinn/nn/detail/neural_field.hpp>

namespace pinn::detail {

/// The field of a `CustomNetwork`: tensor code, in which the library sees no patches.
class CodeField final : public NeuralField {
 public:
  CodeField(NetworkCode code, int outputs)
      : NeuralField(code.initial.numel()), code_(std::move(code)), outputs_(outputs) {}

  [[nodiscard]] const NetworkCode& code() const { return code_; }

  [[nodiscard]] std::string text() const override { return code_.description; }
  [[nodiscard]] Tensor outputs(const Tensor& x, const Tensor& parameters) const override {
    return per_point(code_.forward(x, parameters.slice(0, 0, weight_count())), x, outputs_,
                     "the network's result");
  }
  [[nodiscard]] Tensor initial_parameters(std::uint64_t /*seed*/) const override {
    return code_.initial.to(at::kDouble, /*non_blocking=*/false, /*copy=*/true);
  }
  [[nodiscard]] std::optional<std::string> obstacle() const override {
    return "has a network that is code";
  }
  [[nodiscard]] bool may_differentiate() const override { return true; }

 private:
  NetworkCode code_;
  int outputs_;
};

}  // namespace pinn::detail
