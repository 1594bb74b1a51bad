#pragma once

#include <array>
#include <cstdint>

namespace pinn::detail {

/// One coordinate of the Sobol sequence, in Gray-code order. The first 16 axes have the initial
/// numbers of Joe and Kuo (2008); later ones have fixed pseudo-random ones.
class SobolAxis {
 public:
  explicit SobolAxis(int axis);

  [[nodiscard]] double operator()(std::uint64_t index) const;

 private:
  static constexpr int bits = 52;
  std::array<std::uint64_t, bits> directions_{};
};

}  // namespace pinn::detail
