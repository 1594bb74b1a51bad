// The reference engine: nested reverse mode. It runs any tensor code.
#pragma once

#include <cstdint>

#include <pinn/derivatives/detail/evaluator.hpp>

namespace pinn::detail {

/// How many points the equations see at a time.
enum class Blocks : std::uint8_t { small, whole };

class AutogradEvaluator final : public Evaluator {
 public:
  AutogradEvaluator(FNN fnn, Equations equations, Blocks blocks);

  std::shared_ptr<const CommandList> begin(const Request& request) override;

 private:
  FNN fnn_;
  Equations equations_;
  Blocks blocks_;
};

/// The residuals (N, equations) with their graph. `x` must require gradients.
[[nodiscard]] Tensor autograd_residuals(const FNN& fnn, const Equations& equations,
                                        const Tensor& parameters, const Tensor& x,
                                        const Tensor& data);

}  // namespace pinn::detail
