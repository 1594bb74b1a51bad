#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <pinn/distributed/detail/command_list.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// A matrix of zeros and ones on a device, which gathers, scatters or sums rows in one launch. Each
/// sum has a fixed order, so results repeat bit for bit.
class RowSums {
 public:
  /// The rows that are summed into each row of the result.
  using Sources = std::map<std::int64_t, std::vector<std::int64_t>>;

  RowSums(const Sources& sources, at::Device device);

  /// These return the command that sets the listed rows of `to`, or that adds to them. Both
  /// matrices may have any strides.
  [[nodiscard]] Command setting(Phase phase, const Tensor& to, const Tensor& from) const {
    return command(phase, to, from, false);
  }
  [[nodiscard]] Command adding(Phase phase, const Tensor& to, const Tensor& from) const {
    return command(phase, to, from, true);
  }

 private:
  [[nodiscard]] Command command(Phase phase, const Tensor& to, const Tensor& from, bool adds) const;

  // The matrix in compressed rows.
  Tensor targets_;
  Tensor starts_;
  Tensor sources_;
};

}  // namespace pinn::detail
