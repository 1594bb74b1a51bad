#include <algorithm>
#include <limits>
#include <utility>

#include <pinn/training/detail/solve/linearisation.hpp>

namespace pinn::detail {

Linearisation::Linearisation(const Replica& replica, Sample& sample, const ByEquation& weights,
                             Preconditioner preconditioner)
    : preconditioner_(std::move(preconditioner)),
      scaled_(sample, preconditioner_, {.parameters = replica.parameters.clone()}) {
  // The caller has chosen a sample that fits in the memory.
  constexpr std::int64_t any_size = std::numeric_limits<std::int64_t>::max();
  sample.set_weights(weights);
  residuals_ = sample.residuals(replica.parameters);
  const Sparsity sparsity = replica.ownership->sparsity(replica.variables().numel());
  equations_ = normal_equations_at(scaled_, scaled_.origin(), sparsity, any_size);
}

double Linearisation::damp(double least) {
  const bool is_single = scaled_.origin().parameters.scalar_type() == at::kFloat;
  double damping = std::max(least, is_single ? 1e-11 : 0);
  while (damping < 1 && !equations_->damp(damping)) damping *= 10;
  return damping < 1 ? damping : std::numeric_limits<double>::infinity();
}

Tensor Linearisation::correction_for(const Tensor& by_row) {
  const Tensor step = equations_->solve(by_row);
  scaled_.agree(step);
  return preconditioner_.times(step);
}

Tensor Linearisation::change_of_residuals(const Tensor& direction) const {
  return equations_->change_of_residuals(preconditioner_.solve(direction));
}

Tensor Linearisation::cheapest_along(const Tensor& gradient) {
  const Tensor step =
      equations_->inverse_times(preconditioner_.pulled_back(gradient.to(residuals_.device())));
  scaled_.agree(step);
  return preconditioner_.times(step);
}

}  // namespace pinn::detail
