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
  /// Takes a backward pass for each residual.
  [[nodiscard]] Jacobian jacobian(const Request& request) override;
  [[nodiscard]] Tensor derivatives_along(const std::vector<Tensor>& directions,
                                         const Request& request) override;

 private:
  /// Returns the residuals (rows, equations) with their graph.
  [[nodiscard]] Tensor residuals_of(const Tensor& rows, const Tensor& parameters) const;
  /// Returns how many rows to take at a time, if that is best about this many points.
  [[nodiscard]] std::int64_t rows_at_once(const Request& request, std::int64_t points) const;

  FNN fnn_;
  Equations equations_;
  Blocks blocks_;
};

/// The pointwise function's values (N, count) with their graph. `x` must require gradients.
[[nodiscard]] Tensor autograd_residuals(const FNN& fnn, const Equations& equations,
                                        const Tensor& parameters, const Tensor& x,
                                        const Tensor& data);

}  // namespace pinn::detail
