#pragma once

#include <functional>

#include <pinn/training/model.hpp>

namespace pinn {

struct MarchOptions {
  int windows = 4;
  /// How many derivatives by time a window takes over from the one before, besides the values: the
  /// order of the equation in time, less one.
  int derivatives = 0;
  ModelOptions model;
};

/// Collective. Solves a problem in equal windows of time, one after another, and returns a
/// `Decomposed` network with a subdomain for each. `network` must be one that `Decomposed` accepts.
///
/// Each window has a model with the problem's full numbers of points, which `train` must compile
/// and train. The model starts from the previous window's weights and variables. From the second
/// window on, the conditions at the first instant give way to one, "initial", that continues the
/// previous window. Observations, anchors and integrals go to the window that they lie in.
[[nodiscard]] Network march(const Runtime& runtime, const PDE& problem, const FNN& network,
                            const MarchOptions& options,
                            const std::function<void(Model& model, int window)>& train);

}  // namespace pinn
