// The interface that all derivative engines implement.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <pinn/derivatives/residual.hpp>
#include <pinn/detail/scope.hpp>
#include <pinn/distributed/detail/command_list.hpp>
#include <pinn/nn/fnn.hpp>

namespace pinn::detail {

/// A user's residual, with its name for messages and the context in which it runs.
struct Equations {
  std::string name;
  DataResidual residual;
  /// The number of equations that the residual returns; 0 until that is known.
  int count = 0;
  /// A row of points has this many coordinates, and then its data.
  int dim = std::numeric_limits<int>::max();
  Context context;

  /// Calls the residual and checks what it returns. Each result has shape (N, 1).
  [[nodiscard]] std::vector<Tensor> operator()(const Tensor& x, const Tensor& u,
                                               const Tensor& data) const;

  [[nodiscard]] Tensor coordinates_in(const Tensor& rows) const { return rows.slice(1, 0, dim); }
  [[nodiscard]] Tensor data_in(const Tensor& rows) const { return rows.slice(1, dim); }
};

/// Hooks that overlap the halo exchange with the work on a decomposed network. An engine that does
/// not call them must be given the copies of other replicas' weights at the start.
struct Handover {
  /// Called before the weights that are copies of other replicas' are read.
  std::function<void()> before_copies = [] {};
  /// Called once the gradient with respect to the copied weights is complete.
  std::function<void()> after_copies = [] {};
};

/// The inputs and outputs of one evaluation. The tensors are contiguous, of one precision and on
/// one device.
struct Request {
  /// The network's weights, followed by the trained variables.
  Tensor parameters;
  Tensor points;
  /// The loss weight of each equation.
  std::span<const double> weights;
  /// An accumulator with one entry for each equation, to which Σ weight · residual² is added.
  Tensor losses;
  /// An optional accumulator, to which the gradient of the sum of the losses is added.
  Tensor gradient;
  /// An optional output, which is filled with the residuals (N, equations).
  Tensor residuals;
  /// A few points like `points`, on the host, for recording. If this is undefined, some points are
  /// fetched from the device.
  Tensor on_host;
  Handover handover;
  /// Whether the user's functions are sure to be as they were at the last request, so that they
  /// need not be recorded again.
  bool is_unchanged = false;
};

/// An engine, bound to one network and one set of equations.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// Runs at once everything that calls the user's code, and returns the rest of the work, or null
  /// if there is none. While nothing changes, each call returns the same command list.
  [[nodiscard]] virtual std::shared_ptr<const CommandList> begin(const Request& request) = 0;

  void evaluate(const Request& request) {
    if (const auto rest = begin(request)) run(*rest);
  }
};

}  // namespace pinn::detail
