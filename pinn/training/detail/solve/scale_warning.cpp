#include <algorithm>
#include <numeric>

#include <c10/util/ScopeExit.h>
#include <fmt/format.h>

#include <pinn/training/detail/solve/network_frame.hpp>
#include <pinn/training/detail/solve/scale_warning.hpp>

namespace pinn::detail {
namespace {

// These bounds leave room for problems that have been made dimensionless by hand.
constexpr double least_input = 0.04;
constexpr double largest_input = 200;
constexpr double largest_loss_of_pde = 1e9;
constexpr double largest_loss_of_condition = 1e4;
constexpr double least_share_of_forcing = 1e-7;

std::optional<std::string> fault_of_inputs(const Bounds& inputs) {
  for (Eigen::Index i = 0; i < inputs.lower.size(); ++i) {
    const double size = std::max(-inputs.lower[i], inputs.upper[i]);
    if ((size == 0 || size >= least_input) && size <= largest_input) continue;
    return fmt::format("the network's input {} runs from {:.2g} to {:.2g}", i, inputs.lower[i],
                       inputs.upper[i]);
  }
  return {};
}

std::optional<std::string> fault_of_losses(const Loss& loss, const std::vector<double>& losses) {
  for (const Term& term : loss.terms()) {
    for (int i = term.first_equation(); i < term.first_equation() + term.equations(); ++i) {
      if (losses[i] <= (term.is_pde() ? largest_loss_of_pde : largest_loss_of_condition)) continue;
      return fmt::format("the term \"{}\" starts at {:.1e}", loss.names()[i], losses[i]);
    }
  }
  return {};
}

/// The loss of a network that gives zero is that of the sources and the data.
std::optional<std::string> fault_of_outputs(Worker& worker, const NetworkFrame& frame,
                                            const std::vector<double>& losses) {
  const Tensor given = worker.replica().parameters.clone();
  const auto put_back = c10::make_scope_exit([&] { worker.set_parameters(given); });
  worker.set_parameters(frame.silenced(given.cpu()));
  const std::vector<double> at_zero = worker.losses_of(Split::train);
  const double share =
      std::reduce(at_zero.begin(), at_zero.end()) / std::reduce(losses.begin(), losses.end());
  const bool is_faint = share > 0 && share < least_share_of_forcing;
  if (!is_faint) return {};
  return "its sources and data are far smaller than the network's first outputs";
}

}  // namespace

std::optional<std::string> scale_warning(Worker& worker, const std::vector<double>& losses) {
  const NetworkFrame frame(worker.replica(), worker.replica().sampler.collocation().some(1024));
  std::optional<std::string> fault = fault_of_inputs(frame.input_bounds());
  // A user who gives weights has seen to the sizes of the terms.
  const std::vector<double>& weights = worker.loss().weights();
  if (!fault && std::ranges::max(weights) <= 1) fault = fault_of_losses(worker.loss(), losses);
  if (!fault && frame.outputs() > 0) fault = fault_of_outputs(worker, frame, losses);
  if (!fault) return {};
  return fmt::format(
      "the problem is badly scaled, as {}; train takes it as it is, so call solve, which finds the "
      "scales, or make it dimensionless",
      *fault);
}

}  // namespace pinn::detail
