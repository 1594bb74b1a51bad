// The fused engine for a CPU: jets go forward through the network and their adjoints come back.
#pragma once

#include <cstdint>
#include <utility>

#include <pinn/derivatives/detail/planning.hpp>
#include <pinn/derivatives/detail/sweeper.hpp>

namespace pinn::detail {

class TaylorEvaluator final : public FusedEvaluator {
 public:
  TaylorEvaluator(FNN fnn, Equations equations, int threads,
                  const Kernel& kernel = chosen_kernel());

  std::shared_ptr<const CommandList> begin(const Request& request) override;
  [[nodiscard]] Jacobian jacobian(const Request& request) override;

 private:
  Sweeper sweeper_;
  Layout layout_;
  /// The revision of the plan, and the precision, that the layout is for.
  std::pair<std::int64_t, at::ScalarType> laid_out_{-1, at::kFloat};
};

}  // namespace pinn::detail
