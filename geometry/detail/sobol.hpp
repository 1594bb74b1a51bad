#pragma once

#include <array>
#include <cstdint>

namespace pinn::detail {

/// One of up to 3,667 coordinates of the Sobol sequence, in Gray-code order, with the initial
/// numbers of Joe and Kuo (2008). If it `is_early`, the axes after the first 16 have pseudo-random
/// ones.
class SobolAxis {
 public:
  SobolAxis(int axis, bool is_early);

  [[nodiscard]] double operator()(std::uint64_t index) const;

 private:
  static constexpr int bits = 52;
  std::array<std::uint64_t, bits> directions_{};
};

}  // namespace pinn::detail
