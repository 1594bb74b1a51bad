// The fused engine for a GPU.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include <pinn/derivatives/detail/layerwise/tables.hpp>
#include <pinn/derivatives/detail/planning.hpp>

namespace pinn::detail {

inline constexpr std::int64_t default_workspace_bytes = 512 << 20;

/// Keeps the commands of a request that is repeated. `begin` then touches the device only when the
/// formulas or the request have changed, and the commands stay the same when only numbers change.
class DeviceEvaluator : public FusedEvaluator {
 public:
  /// Blocks of points are made as large as fits in `workspace_bytes`.
  DeviceEvaluator(FNN fnn, Equations equations,
                  std::int64_t workspace_bytes = default_workspace_bytes);

  std::shared_ptr<const CommandList> begin(const Request& request) final;

 protected:
  /// Returns the commands for `request`, whose plan is in `tables`.
  [[nodiscard]] virtual CommandList write(const Request& request, const Tables& tables) = 0;
  /// Whether the commands depend on where the points are, and not only on their memory.
  [[nodiscard]] virtual bool follows_points() const = 0;

  [[nodiscard]] std::int64_t workspace_bytes() const { return workspace_bytes_; }

 private:
  struct Kept {
    Request request;
    std::optional<Tables> tables;
    std::int64_t revision = 0;
    std::shared_ptr<const CommandList> commands;
  };

  std::int64_t workspace_bytes_;
  /// The commands without a gradient, and those with one.
  std::array<Kept, 2> kept_;
};

/// The engine for a field that takes one sweep.
class LayerwiseEvaluator final : public DeviceEvaluator {
 public:
  using DeviceEvaluator::DeviceEvaluator;

  [[nodiscard]] Jacobian jacobian(const Request& request) override;

 private:
  [[nodiscard]] CommandList write(const Request& request, const Tables& tables) override;
  [[nodiscard]] bool follows_points() const override { return false; }
};

}  // namespace pinn::detail
