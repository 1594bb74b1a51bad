#include <algorithm>
#include <utility>

#include <pinn/derivatives/detail/factors.hpp>
#include <pinn/derivatives/detail/layerwise/layerwise.hpp>
#include <pinn/derivatives/detail/layerwise/passes.hpp>
#include <pinn/detail/tensors.hpp>

namespace pinn::detail {
namespace {

bool same_tensors(const Request& a, const Request& b) {
  return std::ranges::all_of(std::array{&Request::parameters, &Request::points, &Request::losses,
                                        &Request::gradient, &Request::residuals},
                             [&](auto field) { return same_memory(a.*field, b.*field); });
}

}  // namespace

DeviceEvaluator::DeviceEvaluator(FNN fnn, Equations equations, std::int64_t workspace_bytes)
    : FusedEvaluator(std::move(fnn), std::move(equations)), workspace_bytes_(workspace_bytes) {}

std::shared_ptr<const CommandList> DeviceEvaluator::begin(const Request& request) {
  if (request.points.size(0) == 0) return nullptr;
  request.handover.before_copies();
  planning().refresh(request);
  const Plan& plan = planning().plan();
  // An evaluation for a log line must not replace the step's commands, and with them its graph.
  Kept once;
  Kept& kept = request.repeated_draw ? kept_[request.gradient.defined() ? 1 : 0] : once;
  if (!kept.tables || !same_tensors(request, kept.request) || !kept.tables->have_room_for(plan) ||
      (follows_points() && request.repeated_draw != kept.request.repeated_draw)) {
    if (follows_points()) request.handover.before_reading();
    kept = {};
    const Tables tables(plan, request.weights, request.parameters);
    kept = {request, tables, planning().revision(),
            std::make_shared<CommandList>(write(request, tables))};
  } else if (std::exchange(kept.revision, planning().revision()) != planning().revision()) {
    kept.tables->fill(plan, request.weights);
  }
  return kept.commands;
}

CommandList LayerwiseEvaluator::write(const Request& request, const Tables& tables) {
  return passes_for(
      {.network = planning().network(),
       .plans = {&tables, 1},
       .parameters = request.parameters.unsqueeze(0),
       .points = request.points,
       .losses = request.losses,
       .gradient = request.gradient.defined() ? request.gradient.unsqueeze(0) : Tensor(),
       .residuals = request.residuals},
      workspace_bytes());
}

Jacobian LayerwiseEvaluator::jacobian(const Request& request) {
  planning().refresh(request);
  const Architecture& network = planning().network();
  Jacobian jacobian;
  for (const Plan& plan : planning().plans_of_jacobian()) {
    const Tables tables(plan, request.weights, request.parameters);
    const Tensor factors =
        request.points.new_empty({request.points.size(0), factor_count(network, plan)});
    run(passes_for({.network = network,
                    .plans = {&tables, 1},
                    .parameters = request.parameters.unsqueeze(0),
                    .points = request.points,
                    .factors = factors},
                   workspace_bytes()));
    jacobian.push_back(rows_in(factors, network, plan, request.parameters));
  }
  return jacobian;
}

}  // namespace pinn::detail
