#pragma once

#include <stdexcept>

namespace pinn::detail {

/// The taylor engine cannot run this function, though the autograd engine may. The message goes
/// on from "it", as in "uses aten::cumsum".
class Uncovered : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace pinn::detail
