#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <ATen/ops/sum.h>
#include <ATen/ops/zeros.h>

#include <pinn/detail/launch.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/training/detail/ledger.hpp>

namespace pinn::detail {
namespace {

Tensor bytes_of(Tally& tally) { return at::from_blob(&tally, {sizeof tally}, at::kByte); }

}  // namespace

Ledger::Ledger(const Tensor& parameters, std::int64_t step)
    : parameters_(parameters),
      last_finite_(parameters.clone()),
      best_(parameters.clone()),
      tally_(at::empty({sizeof(Tally)}, parameters.options().dtype(at::kByte))),
      skip_(at::zeros({}, parameters.options().dtype(at::kFloat))),
      gradient_sum_(at::zeros({}, parameters.options())) {
  write({.step = step, .best = {.step = step}});
}

Action Ledger::judge(const Tensor& losses, const Tensor& gradient, bool may_be_best) const {
  return {Phase::update, [=, *this] {
            if (Tensor sum = gradient_sum_; gradient.defined()) at::sum_out(sum, gradient, 0);
            auto* tally = static_cast<Tally*>(tally_.data_ptr());
            with_number_type(losses, [&]<class T>(T) {
              launch(losses.device(), 1,
                     Judge<T>{
                         .losses = losses.data_ptr<T>(),
                         .terms = static_cast<int>(losses.numel()),
                         .gradient_sum = gradient.defined() ? gradient_sum_.data_ptr<T>() : nullptr,
                         .may_be_best = may_be_best,
                         .tally = tally,
                         .skip = skip_.data_ptr<float>()});
              launch(losses.device(), parameters_.numel(),
                     KeepWeights<T>{tally, parameters_.data_ptr<T>(), last_finite_.data_ptr<T>(),
                                    best_.data_ptr<T>()});
            });
          }};
}

Tally Ledger::read() const {
  Tally tally;
  bytes_of(tally).copy_(tally_);
  return tally;
}

void Ledger::write(Tally tally) const { tally_.copy_(bytes_of(tally)); }

void Ledger::restart_at(std::int64_t step) const {
  const Tally old = read();
  write({.step = step, .last_finite = old.last_finite, .best = old.best});
}

void Ledger::forget_best() const {
  Tally tally = read();
  tally.best = {.step = tally.step};
  write(tally);
}

void Ledger::save(State& state) const {
  const Tally::Mark best = read().best;
  state.put("best.parameters", best_);
  state.put("best.loss", at::full({1}, best.loss, at::kDouble));
  state.put_count("best.step", best.step);
}

void Ledger::load(const State& state, std::int64_t step) const {
  state.copy_out("best.parameters", best_);
  write({.step = step,
         .best = {state.count("best.step"), state.get("best.loss", {1}).item<double>()}});
}

}  // namespace pinn::detail
