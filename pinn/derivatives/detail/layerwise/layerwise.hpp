// The fused engine for a GPU. It takes a block of points through the network a layer at a time:
// cuBLAS for the products, and one kernel between each two. It runs on the CPU too, for tests.
#pragma once

#include <cstdint>

#include <pinn/derivatives/detail/layerwise/tables.hpp>
#include <pinn/derivatives/detail/planning.hpp>

namespace pinn::detail {

/// `begin` touches the device only when the formulas or the request have changed. The command list
/// for a gradient stays the same when only numbers change.
class LayerwiseEvaluator final : public Evaluator {
 public:
  /// Blocks of points are made as large as fits in `workspace_bytes`.
  LayerwiseEvaluator(FNN fnn, Equations equations, std::int64_t workspace_bytes = 512 << 20);

  std::shared_ptr<const CommandList> begin(const Request& request) override;

 private:
  [[nodiscard]] std::shared_ptr<const CommandList> write(const Request& request,
                                                         const Tables& tables) const;

  Planning planning_;
  std::int64_t workspace_bytes_;
  /// The request for which `commands_` was built.
  Request request_;
  std::unique_ptr<Tables> tables_;
  bool are_tables_current_ = false;
  std::shared_ptr<const CommandList> commands_;
};

}  // namespace pinn::detail
