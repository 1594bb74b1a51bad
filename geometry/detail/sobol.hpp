#pragma once

#include <array>
#include <cstdint>

namespace pinn::detail {

/// One coordinate of the Sobol sequence, in Gray-code order. The first 3,667 axes have the initial
/// numbers of Joe and Kuo (2008), or only the first 16 if `is_early`. Later axes have fixed
/// pseudo-random ones.
class SobolAxis {
 public:
  SobolAxis(int axis, bool is_early);

  [[nodiscard]] double operator()(std::uint64_t index) const;

 private:
  static constexpr int bits = 52;
  std::array<std::uint64_t, bits> directions_{};
};

}  // namespace pinn::detail
