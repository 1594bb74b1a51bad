#include <algorithm>
#include <utility>

#include <ATen/ops/empty_like.h>

#include <pinn/optim/detail/preconditioner.hpp>

namespace pinn::detail {
namespace {

Tensor matrix_in(const Tensor& values, const Block& block) {
  return values.narrow(-1, block.weights, block.outputs * block.inputs)
      .unflatten(-1, {block.outputs, block.inputs});
}

}  // namespace

Preconditioner::Preconditioner(Tensor scales, std::vector<Centring> centrings)
    : scales_(std::move(scales)), centrings_(std::move(centrings)) {}

void Preconditioner::add_to_biases(const Tensor& parameters, double sign) const {
  for (const auto& [block, biases, centre] : centrings_) {
    parameters.narrow(0, biases, block.outputs).add_(matrix_in(parameters, block).mv(centre), sign);
  }
}

Tensor Preconditioner::times(const Tensor& scaled) const {
  const Tensor parameters = scaled.mul(scales_);
  add_to_biases(parameters, -1);
  return parameters.to(scaled.scalar_type());
}

Tensor Preconditioner::solve(const Tensor& parameters) const {
  const Tensor centred = parameters.to(at::kDouble, /*non_blocking=*/false, /*copy=*/true);
  add_to_biases(centred, 1);
  return centred.div_(scales_).to(parameters.scalar_type());
}

Tensor Preconditioner::pulled_back(const Tensor& derivatives) const {
  const Tensor centred = derivatives.to(at::kDouble, /*non_blocking=*/false, /*copy=*/true);
  for (const auto& [block, biases, centre] : centrings_) {
    matrix_in(centred, block)
        .sub_(centred.narrow(-1, biases, block.outputs).unsqueeze(-1).mul(centre));
  }
  return centred.mul_(scales_).to(derivatives.scalar_type());
}

Rows Preconditioner::pulled_back(Rows rows) const {
  if (rows.pieces.size() == 1) return {{{.left = pulled_back(rows.pieces.front().left)}}};
  for (auto& [offset, left, right] : rows.pieces) {
    if (!right.defined()) {
      left = left.mul(scales_.narrow(0, offset, left.size(1)));
      continue;
    }
    for (const Centring& centring : centrings_) {
      if (centring.block.weights != offset) continue;
      // Only an input's value has a centre, and that is the first channel of each point.
      right = right.clone(at::MemoryFormat::Contiguous);
      right.unflatten(1, {rows.group, -1}).select(2, 0).sub_(centring.centre);
    }
    const Tensor scales =
        matrix_in(scales_, {.inputs = right.size(2), .outputs = left.size(2), .weights = offset});
    if (scales.eq(1).all().item<bool>()) continue;
    left = left.mul(scales.select(1, 0));
    right = right.mul(scales[0].div(scales[0][0]));
  }
  return rows;
}

SparseRows Preconditioner::pulled_back(SparseRows rows) const {
  for (Strip& strip : rows.strips) {
    strip.values = strip.values.mul(scales_.narrow(0, strip.offset, strip.values.size(1)));
  }
  return rows;
}

PreconditionedObjective::PreconditionedObjective(Objective& inner,
                                                 const Preconditioner& preconditioner, Trial origin)
    : ForwardingObjective(inner), preconditioner_(preconditioner), origin_(origin.parameters) {
  visit(std::move(origin));
}

const Trial& PreconditionedObjective::visit(Trial trial) {
  Trial scaled = trial;
  scaled.parameters = preconditioner_.solve(trial.parameters.sub(origin_));
  if (trial.gradient.defined()) scaled.gradient = preconditioner_.pulled_back(trial.gradient);
  visited_.push_back({std::move(scaled), std::move(trial)});
  return visited_.back().scaled;
}

const Trial& PreconditionedObjective::unscaled(const Trial& trial) const {
  const auto is_it = [&](const Visit& v) { return v.scaled.parameters.is_same(trial.parameters); };
  return std::ranges::find_if(visited_, is_it)->unscaled;
}

Tensor PreconditionedObjective::parameters_at(const Tensor& scaled) const {
  return preconditioner_.times(scaled).add_(origin_);
}

Trial PreconditionedObjective::at(const Tensor& scaled) {
  return visit(inner().at(parameters_at(scaled)));
}

Tensor PreconditionedObjective::residuals(const Tensor& scaled) {
  return inner().residuals(parameters_at(scaled));
}

Jacobian PreconditionedObjective::jacobian(const Trial& here) {
  Jacobian jacobian = inner().jacobian(unscaled(here));
  for (Rows& rows : jacobian) rows = preconditioner_.pulled_back(std::move(rows));
  return jacobian;
}

SparseJacobian PreconditionedObjective::sparse_jacobian(const Trial& here) {
  SparseJacobian jacobian = inner().sparse_jacobian(unscaled(here));
  for (SparseRows& rows : jacobian) rows = preconditioner_.pulled_back(std::move(rows));
  return jacobian;
}

std::variant<Trial, Stop> preconditioned_step(Search& search, const Preconditioner& preconditioner,
                                              Objective& objective, const Trial& here) {
  PreconditionedObjective scaled(objective, preconditioner, here);
  std::variant<Trial, Stop> outcome = search.step(scaled, scaled.origin());
  if (const Trial* next = std::get_if<Trial>(&outcome)) return scaled.unscaled(*next);
  return outcome;
}

Command preconditioned_update(Descent& descent, const Preconditioner& preconditioner,
                              const Tensor& parameters, const Tensor& gradient,
                              const Tensor& skip) {
  const Tensor scaled = at::empty_like(parameters);
  const Tensor scaled_gradient = at::empty_like(gradient);
  return {Phase::update, [=, update = descent.update(scaled, scaled_gradient, skip).run] {
            const Tensor before = preconditioner.solve(parameters);
            scaled.copy_(before);
            scaled_gradient.copy_(preconditioner.pulled_back(gradient));
            update();
            parameters.add_(preconditioner.times(scaled.sub(before)));
          }};
}

}  // namespace pinn::detail
