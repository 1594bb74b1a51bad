#pragma once

#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include <pinn/tensor.hpp>
#include <pinn/training/callbacks.hpp>

namespace pinn {

/// How derivatives are taken.
enum class Engine : std::uint8_t {
  /// `taylor` for each term that it covers, and `autograd`, with a line in the log, for the rest.
  automatic,
  /// The fused engine. A term that it does not cover is an error.
  taylor,
  autograd
};

struct ModelOptions {
  Precision precision = Precision::float32;
  /// Fixes the initial weights and all points. Rank 0's is used.
  std::uint64_t seed = 0;
  /// Where rank 0 reports; null for silence. It must outlive the model.
  std::ostream* log = &std::cout;
};

struct CompileOptions {
  /// One for each equation, then one for each condition. Empty means all 1.
  std::vector<double> loss_weights;
  /// "l2 relative error", "mean squared error" or "max absolute error", against the PDE's solution.
  std::vector<std::string> metrics;
  Engine engine = Engine::automatic;
};

struct TrainOptions {
  std::int64_t iterations = 0;
  /// Test losses and metrics are taken at the start, at multiples of this, and at the end.
  std::int64_t display_every = 1000;
  std::vector<Callback> callbacks;
};

}  // namespace pinn
