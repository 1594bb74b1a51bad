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

/// The most parameters that one block checks and keeps. More take two further launches.
constexpr std::int64_t most_for_one_block = 1 << 14;

template <class T>
std::span<T> entries_of(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  return {tensor.data_ptr<T>(), static_cast<std::size_t>(tensor.numel())};
}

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

Command BestWeights::check_loss(const Tensor& losses, const Tensor& gradient, bool may_be_best,
                                const Tensor& updates) const {
  return {Phase::update, [=, *this] {
            const std::int64_t size = parameters_.numel();
            const bool is_small = size <= most_for_one_block;
            Tensor checked = gradient;
            if (gradient.defined() && !is_small) at::sum_out(checked = gradient_sum_, gradient, 0);
            auto* status = static_cast<StepStatus*>(status_.data_ptr());
            with_number_type(losses, [&]<class T>(T) {
              const KeepWeights<T> keep{status, parameters_.data_ptr<T>(),
                                        last_finite_.data_ptr<T>(), best_.data_ptr<T>()};
              launch_blocks(losses.device(), CheckLoss<T>::grid,
                            CheckLoss<T>{.losses = entries_of<T>(losses),
                                         .gradient = entries_of<T>(checked),
                                         .may_be_best = may_be_best,
                                         .status = status,
                                         .skip = skip_.data_ptr<float>(),
                                         .updates = entries_of<float>(updates).data(),
                                         .keep = keep,
                                         .kept = is_small ? static_cast<int>(size) : 0});
              if (!is_small) launch(losses.device(), size, keep);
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
