#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <pinn/distributed/runtime.hpp>
#include <pinn/nn/network.hpp>
#include <pinn/optim/adam.hpp>
#include <pinn/problem/pde.hpp>
#include <pinn/training/history.hpp>
#include <pinn/training/options.hpp>

namespace pinn {

/// A network being fitted to a problem by all devices of a runtime.
///
/// The constructor, `compile`, `train`, `evaluate`, `save` and `restore` are collective: every rank
/// calls them, with the same arguments, and they throw on all ranks or on none. The rest are local.
/// Under the mirrored strategy, residuals, transforms and predicates run on several threads at
/// once.
class Model {
 public:
  Model(const Runtime& runtime, const PDE& problem, const FNN& fnn,
        const ModelOptions& options = {});
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  /// Checks the problem, chooses engines and starts the optimiser afresh. The weights stay.
  void compile(const Adam& optimizer, const CompileOptions& options = {});
  /// Takes more steps, and leaves the model with the weights of the last.
  TrainResult train(const TrainOptions& options);
  /// Goes back to the weights with the lowest training loss since `compile` or the last refinement.
  void restore_best();
  [[nodiscard]] Evaluation evaluate();

  /// What the variable is worth now.
  [[nodiscard]] double value(const Variable& variable) const;
  /// The network with a copy of the present weights, on the host.
  [[nodiscard]] Network network() const;
  /// As `Network::predict`, on this rank's first device. `pinn::predict` uses all.
  [[nodiscard]] Tensor predict(const Tensor& x, const Operator& op = {}) const;
  [[nodiscard]] Tensor predict(const Points& x, const Operator& op = {}) const;

  /// Rank 0 writes the network and its weights; `pinn::load` reads them.
  void save(const std::filesystem::path& path) const;
  /// Takes the weights and variables of a saved network or a checkpoint that has the same layers,
  /// activation, features, factors and transforms. Only rank 0 reads the file.
  void restore(const std::filesystem::path& path);

  [[nodiscard]] const Runtime& runtime() const;
  [[nodiscard]] const PDE& problem() const;
  [[nodiscard]] const ModelOptions& options() const;
  /// What `compile` chose: "taylor", "autograd", or "mixed" if terms differ.
  [[nodiscard]] std::string engine() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pinn
