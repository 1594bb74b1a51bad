#include <algorithm>
#include <limits>
#include <utility>

#include <pinn/training/detail/solve/linearisation.hpp>

namespace pinn::detail {

Linearisation::Linearisation(const Replica& replica, const Tensor& parameters, Sample& sample,
                             const ByEquation& weights, Preconditioner preconditioner)
    : preconditioner_(std::move(preconditioner)),
      scaled_(sample, preconditioner_, {.parameters = parameters.clone()}) {
  // The caller has chosen a sample that fits in the memory.
  constexpr std::int64_t any_size = std::numeric_limits<std::int64_t>::max();
  sample.set_weights(weights);
  slope_ = scaled_.expand(scaled_.origin().parameters);
  residuals_ = sample.residuals(parameters);
  const Sparsity sparsity = replica.ownership->sparsity(replica.variables().numel());
  equations_ = normal_equations_at(scaled_, scaled_.origin(), sparsity, any_size);
}

double Linearisation::damp(double least) {
  const bool is_single = scaled_.origin().parameters.scalar_type() == at::kFloat;
  double damping = std::max(least, is_single ? 1e-11 : 0);
  while (damping < 1 && !equations_->damp(damping)) damping *= 10;
  return damping < 1 ? damping : std::numeric_limits<double>::infinity();
}

Linearisation::Correction Linearisation::correction() {
  const Tensor step = equations_->solve(residuals_);
  if (slope_.defined()) step.add_(equations_->inverse_times(slope_.neg()));
  scaled_.agree(step);
  const Tensor change = equations_->change_of_residuals(step);
  const Tensor rise = change.dot(change.add(residuals_, 2)).view({1});
  if (slope_.defined()) rise.add_(slope_.dot(step), 2);
  scaled_.sum(rise);
  return {preconditioner_.times(step), -rise.item<double>()};
}

Tensor Linearisation::correction_for(const Tensor& by_row) {
  const Tensor step = equations_->solve(by_row);
  scaled_.agree(step);
  return preconditioner_.times(step);
}

Tensor Linearisation::change_of_residuals(const Tensor& direction) const {
  return equations_->change_of_residuals(preconditioner_.solve(direction));
}

Tensor Linearisation::change_by_scaled(const Tensor& scaled) const {
  return equations_->change_of_residuals(scaled);
}

Tensor Linearisation::left_by_fit(const Tensor& scaled) {
  return correction_for(change_by_scaled(scaled)).add(preconditioner_.times(scaled));
}

Tensor Linearisation::cheapest_along(const Tensor& gradient) {
  const Tensor step =
      equations_->inverse_times(preconditioner_.pulled_back(gradient.to(residuals_.device())));
  scaled_.agree(step);
  return preconditioner_.times(step);
}

}  // namespace pinn::detail
