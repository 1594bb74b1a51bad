#pragma once

#include <stdexcept>

namespace pinn::detail {

/// The taylor engine cannot run this function, though the autograd engine may. The message goes
/// on from "it", as in "uses aten::cumsum".
class Uncovered : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The recording has proved that one point's result depends on other points, or on its row.
class Mixing : public Uncovered {
 public:
  using Uncovered::Uncovered;
};

inline constexpr const char* detaches = "detaches a tensor or turns gradients off";
inline constexpr const char* values_from_outside =
    "uses values that change with the points but were not computed from x by tensor operations";

}  // namespace pinn::detail
