// What all examples share: their flags, their error handling and their report.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include <pinn/training/solve.hpp>

#include "fields.hpp"

namespace example {

enum class Constraint : std::uint8_t { hard, soft };

enum class Method : std::uint8_t { adam, lbfgs, gauss_newton, ssbroyden, soap, automatic };

/// A flag that only some examples take.
enum class OwnFlag : std::uint8_t { none, constraint, mesh, data, subdomains };

struct Flags {
  std::int64_t iterations = 0;
  std::int64_t num_domain = 0;
  std::int64_t resample_period = 0;
  std::int64_t batch_size = 0;
  std::int64_t checkpoint_every = 0;
  std::uint64_t seed = 11;
  Method optimizer = Method::adam;
  double time_limit = 0;
  bool shard_conditions = false;
  bool resume = false;
  bool profile = false;
  bool log_placement = false;
  pinn::RuntimeOptions runtime;
  Constraint constraint = Constraint::hard;
  pinn::Scaling scaling = pinn::Scaling::strong;
  pinn::Engine engine = pinn::Engine::automatic;
  pinn::Precision precision = pinn::Precision::float32;
  /// The folder for the results. Empty means results/NAME.
  std::filesystem::path output;
  std::filesystem::path mesh;
  std::filesystem::path data;
  /// The wavenumber, in multiples of π.
  int wavenumber = 8;
  int subdomains = 0;
  OwnFlag own_flag = OwnFlag::none;

  /// Returns `options` with the flags about points applied.
  [[nodiscard]] pinn::PDEOptions points(pinn::PDEOptions options) const;
  [[nodiscard]] pinn::ModelOptions model_options() const;
  [[nodiscard]] bool is_auto() const { return optimizer == Method::automatic; }
  /// Returns the optimiser that the flags ask for. SOAP shares the rate and the decay of the
  /// example's `adam`.
  [[nodiscard]] pinn::Optimizer optimizer_or(const pinn::Adam& adam) const;
};

using Solver = std::function<void(const pinn::Runtime&, const Flags&)>;

/// Reads the command line over `defaults` and calls `solve`. Returns the exit status: 2 for a bad
/// command line, 128 plus its number for a signal, and 1 for any other error.
int run(int argc, char** argv, const Flags& defaults, const Solver& solve);

/// Trains by `pinn::solve` under `--optimizer auto`, and otherwise with resampling and checkpoints.
/// The model is left with its best weights.
pinn::TrainResult train(pinn::Model& model, const Flags& flags,
                        const pinn::Refinement& refinement = {});

/// Results of an example's own, by name.
using Figures = std::map<std::string, double>;

/// Writes the results of the model's present weights, and says how good they are.
void report(pinn::Model& model, const pinn::TrainResult& result, const Flags& flags,
            const Figures& figures = {});

struct Recipe {
  pinn::Adam adam;
  pinn::CompileOptions compile;
  pinn::Refinement refinement;
};

/// Makes a model, trains it, and reports on its best weights. helmholtz.cpp spells these steps out.
void solve(const pinn::Runtime& runtime, const Flags& flags, const pinn::PDE& problem,
           const pinn::FNN& net, Recipe recipe,
           const std::function<Figures(const pinn::Model&)>& figures_of = {});

}  // namespace example
