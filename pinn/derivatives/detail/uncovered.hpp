#pragma once

#include <stdexcept>

namespace pinn::detail {

/// Thrown when the taylor engine cannot run a function, though the autograd engine may. The message
/// completes a sentence that starts with "it", as in "uses aten::cumsum".
class Uncovered : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown when recording proves that one point's result depends on other points, or on its row
/// number.
class Mixing : public Uncovered {
 public:
  using Uncovered::Uncovered;
};

inline constexpr const char* detaches = "detaches a tensor or turns gradients off";
inline constexpr const char* values_from_outside =
    "uses values that change with the points but were not computed from x by tensor operations";

}  // namespace pinn::detail
