#include <algorithm>
#include <cmath>
#include <limits>

#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>

#include <pinn/distributed/detail/failure.hpp>
#include <pinn/training/detail/total_loss.hpp>

namespace pinn::detail {

TotalLoss::TotalLoss(const Replica& replica, Loss& loss, const Exchange& exchange,
                     const std::vector<Variable>& variables)
    : replica_(replica), loss_(loss), exchange_(exchange) {
  std::vector<double> lower;
  std::vector<double> upper;
  for (const Variable& variable : variables) {
    lower.push_back(variable.bounds().lower);
    upper.push_back(variable.bounds().upper);
  }
  const auto is_finite = [](double bound) { return std::isfinite(bound); };
  if (std::ranges::none_of(lower, is_finite) && std::ranges::none_of(upper, is_finite)) return;
  lower_ = at::tensor(lower, at::kDouble).to(replica.parameters.options());
  upper_ = at::tensor(upper, at::kDouble).to(replica.parameters.options());
}

Script TotalLoss::bounding() const {
  if (!lower_.defined()) return {};
  return {{Phase::update, [values = replica_.variables(), lower = lower_, upper = upper_] {
             values.clamp_(lower, upper);
           }}};
}

Trial TotalLoss::at(const Tensor& parameters) {
  ++evaluations_;
  replica_.parameters.copy_(parameters);
  run(bounding());
  const std::exception_ptr failure = attempt([&] {
    exchange_.clear();
    loss_.evaluate(Split::step, exchange_.losses(), exchange_.gradient());
  });
  static_cast<void>(exchange_.begin({.failure = failure}));
  run(exchange_.rest());
  replica_.member.synchronize();

  Trial trial{replica_.parameters.clone(), exchange_.losses().clone(),
              exchange_.gradient().clone()};
  trial.loss = trial.losses.sum(at::kDouble).item<double>();
  if (!std::isfinite(trial.loss + trial.gradient.sum().item<double>())) {
    trial.loss = std::numeric_limits<double>::infinity();
  }
  if (!lower_.defined()) return trial;
  const Tensor values = replica_.variables();
  const Tensor slopes = trial.gradient.slice(0, replica_.weights().numel());
  slopes.masked_fill_(values.le(lower_).logical_and(slopes.gt(0)), 0);
  slopes.masked_fill_(values.ge(upper_).logical_and(slopes.lt(0)), 0);
  return trial;
}

double TotalLoss::agreed(double number) {
  if (replica_.shards > 1) {
    replica_.member.hosts->broadcast(at::from_blob(&number, {1}, at::kDouble), 0);
  }
  return number;
}

void TotalLoss::agree(const Tensor& values) { replica_.member.peers->broadcast(values, 0); }

}  // namespace pinn::detail
