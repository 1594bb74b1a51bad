#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <ATen/ops/sum.h>
#include <ATen/ops/zeros.h>

#include <pinn/detail/launch.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/training/detail/best_weights.hpp>

namespace pinn::detail {
namespace {

Tensor bytes_of(StepStatus& status) { return at::from_blob(&status, {sizeof status}, at::kByte); }

}  // namespace

BestWeights::BestWeights(const Tensor& parameters, std::int64_t step)
    : parameters_(parameters),
      last_finite_(parameters.clone()),
      best_(parameters.clone()),
      status_(at::empty({sizeof(StepStatus)}, parameters.options().dtype(at::kByte))),
      skip_(at::zeros({}, parameters.options().dtype(at::kFloat))),
      gradient_sum_(at::zeros({}, parameters.options())) {
  write({.step = step, .best = {.step = step}});
}

Command BestWeights::check_loss(const Tensor& losses, const Tensor& gradient,
                                bool may_be_best) const {
  return {Phase::update, [=, *this] {
            if (Tensor sum = gradient_sum_; gradient.defined()) at::sum_out(sum, gradient, 0);
            auto* status = static_cast<StepStatus*>(status_.data_ptr());
            with_number_type(losses, [&]<class T>(T) {
              launch(losses.device(), 1,
                     CheckLoss<T>{
                         .losses = losses.data_ptr<T>(),
                         .terms = static_cast<int>(losses.numel()),
                         .gradient_sum = gradient.defined() ? gradient_sum_.data_ptr<T>() : nullptr,
                         .may_be_best = may_be_best,
                         .status = status,
                         .skip = skip_.data_ptr<float>()});
              launch(losses.device(), parameters_.numel(),
                     KeepWeights<T>{status, parameters_.data_ptr<T>(), last_finite_.data_ptr<T>(),
                                    best_.data_ptr<T>()});
            });
          }};
}

StepStatus BestWeights::read() const {
  StepStatus status;
  bytes_of(status).copy_(status_);
  return status;
}

void BestWeights::write(StepStatus status) const { status_.copy_(bytes_of(status)); }

void BestWeights::restart_at(std::int64_t step) const {
  const StepStatus old = read();
  write({.step = step, .last_finite = old.last_finite, .best = old.best});
}

void BestWeights::forget_best() const {
  StepStatus status = read();
  status.best = {.step = status.step};
  write(status);
}

void BestWeights::save(State& state) const {
  const StepStatus::Mark best = read().best;
  state.put(array_name, best_);
  state.put("best.loss", at::full({1}, best.loss, at::kDouble));
  state.put_count("best.step", best.step);
}

void BestWeights::load(const State& state, std::int64_t step) const {
  state.copy_out(array_name, best_);
  write({.step = step,
         .best = {state.count("best.step"), state.get("best.loss", {1}).item<double>()}});
}

}  // namespace pinn::detail
