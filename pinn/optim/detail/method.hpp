// What the training loop knows of an optimiser.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <pinn/detail/state.hpp>
#include <pinn/distributed/detail/command_list.hpp>
#include <pinn/nn/detail/architecture.hpp>
#include <pinn/optim/detail/objective.hpp>
#include <pinn/optim/detail/sparsity.hpp>
#include <pinn/optim/optimizer.hpp>

namespace pinn::detail {

/// An optimiser with its memory: a `Descent` or a `Search`.
class Method {
 public:
  virtual ~Method() = default;

  /// Forgets all steps so far.
  virtual void restart() = 0;
  virtual void save(State& state) const = 0;
  virtual void load(const State& state) = 0;
  /// Returns the names of the arrays that `save` writes whose last axis runs over the parameters.
  /// The replicas of a decomposed network each hold a part of those.
  [[nodiscard]] virtual std::vector<std::string> per_parameter_arrays() const { return {}; }

  /// Returns what logs and checkpoints call the optimiser, such as "L-BFGS".
  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Returns the optimiser's options, as lines of "name: value" that a resumed run must match.
  [[nodiscard]] virtual std::string settings() const = 0;
  /// Returns the optimiser's large tensors, each with its name.
  [[nodiscard]] virtual std::vector<std::pair<std::string, Tensor>> memory() const { return {}; }
};

/// An optimiser that turns each gradient into an update and takes no decisions, so the host need
/// not wait for the device.
class Descent : public Method {
 public:
  /// Returns the command for one update, which is skipped if the float32 scalar `skip` is 1 when
  /// the command runs.
  [[nodiscard]] virtual Command update(const Tensor& parameters, const Tensor& gradient,
                                       const Tensor& skip) = 0;
  /// The number of updates, as a float32 on the device. The caller counts each before it runs.
  [[nodiscard]] virtual const Tensor& updates() const = 0;
};

/// An optimiser that tries parameters until it finds better ones.
class Search : public Method {
 public:
  /// Returns the next parameters, or the reason why there are none. A method that takes them
  /// whatever their loss may leave the rest of the trial undefined. Collective.
  [[nodiscard]] virtual std::variant<Trial, Stop> step(Objective& objective, const Trial& here) = 0;
};

/// The parameters that an optimiser trains, and their structure.
struct Subject {
  Tensor parameters;
  /// The blocks of the parameters that are weight matrices.
  std::vector<Block> matrices;
  Sparsity sparsity;
};

// Each overload checks its options, and returns a new optimiser for `subject`.
[[nodiscard]] std::unique_ptr<Method> start(const Adam& options, const Subject& subject);
[[nodiscard]] std::unique_ptr<Method> start(const LBFGS& options, const Subject& subject);
[[nodiscard]] std::unique_ptr<Method> start(const GaussNewton& options, const Subject& subject);
[[nodiscard]] std::unique_ptr<Method> start(const SSBroyden& options, const Subject& subject);
[[nodiscard]] std::unique_ptr<Method> start(const SOAP& options, const Subject& subject);
[[nodiscard]] std::unique_ptr<Method> method_of(const Optimizer& optimizer, const Subject& subject);

/// Throws if the network is decomposed.
void require_one_network(std::string_view optimizer, const Subject& subject);
/// Throws unless `value` is finite and `holds` is true. `option` is a name such as "Adam's lr".
void require_option(bool holds, std::string_view option, double value, std::string_view range);

}  // namespace pinn::detail
