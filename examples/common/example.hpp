// What all examples share: their flags, their error handling and their report.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include <pinn/training/model.hpp>

namespace example {

enum class Constraint : std::uint8_t { hard, soft };

struct Flags {
  std::int64_t iterations = 0;
  std::int64_t num_domain = 0;
  std::int64_t resample_period = 0;
  std::int64_t batch_size = 0;
  std::int64_t checkpoint_every = 0;
  std::uint64_t seed = 11;
  bool shard_conditions = false;
  bool resume = false;
  bool profile = false;
  bool log_placement = false;
  pinn::RuntimeOptions runtime;
  Constraint constraint = Constraint::hard;
  pinn::Scaling scaling = pinn::Scaling::strong;
  pinn::Engine engine = pinn::Engine::automatic;
  pinn::Precision precision = pinn::Precision::float32;
  /// Empty means results/NAME.
  std::filesystem::path output;

  [[nodiscard]] pinn::ModelOptions model_options() const;
  /// With resampling, and checkpoints in `output`.
  [[nodiscard]] pinn::TrainOptions train_options() const;
};

using Solver = std::function<void(const pinn::Runtime&, const Flags&)>;

/// Reads the command line over `defaults` and calls `solve`. Returns the exit status: 2 for a bad
/// command line, 128 plus its number for a signal, and 1 for any other error.
int run(int argc, char** argv, const Flags& defaults, const Solver& solve);

/// Writes the results of the model's present weights, and says how good they are.
void report(pinn::Model& model, const pinn::TrainResult& result, const Flags& flags);

}  // namespace example
