#pragma once

#include <stdexcept>

namespace pinn::detail {

/// The taylor engine cannot run this function, though the autograd engine may. The message goes
/// on from "it", as in "uses aten::cumsum".
class Uncovered : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr const char* values_from_outside =
    "uses values that change with the points but were not computed from x by tensor operations";

}  // namespace pinn::detail
