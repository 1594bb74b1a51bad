#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/training/detail/total_loss.hpp>

namespace pinn::detail {
namespace {

/// Returns a row for each piece of the Jacobian: the index of its `Rows`, its offset, and its
/// numbers of rows, channels, outputs and inputs. A piece with no `right` has no channels.
Tensor forms_of(const Jacobian& jacobian) {
  std::vector<std::int64_t> forms;
  for (std::int64_t number = 0; number < std::ssize(jacobian); ++number) {
    for (const auto& [offset, left, right, _] : jacobian[number].pieces) {
      forms.insert(forms.end(), {number, offset, left.size(0), right.defined() ? left.size(1) : 0,
                                 left.size(-1), right.defined() ? right.size(2) : 0});
    }
  }
  return at::tensor(forms, at::kLong).view({std::ssize(forms) / 6, 6});
}

Tensor numbers_of(const Jacobian& jacobian, at::Device device) {
  std::vector parts{at::empty({0}, at::TensorOptions(at::kDouble).device(device))};
  for (const Rows& rows : jacobian) {
    for (const Piece& piece : rows.pieces) {
      parts.push_back(piece.left.flatten());
      if (piece.right.defined()) parts.push_back(piece.right.flatten());
    }
  }
  return at::cat(parts);
}

/// Appends one replica's rows, whose factors are in `numbers` from `taken` on, and advances that.
void append(Jacobian& jacobian, const Tensor& forms, const Tensor& numbers, std::int64_t& taken) {
  const std::size_t first = jacobian.size();
  const auto take = [&](at::IntArrayRef sizes) {
    const std::int64_t count = c10::multiply_integers(sizes);
    return numbers.narrow(0, std::exchange(taken, taken + count), count).view(sizes);
  };
  for (std::int64_t i = 0; i < forms.size(0); ++i) {
    std::array<std::int64_t, 6> form{};
    std::ranges::copy_n(forms[i].const_data_ptr<std::int64_t>(), 6, form.begin());
    const auto [number, offset, rows, channels, outputs, inputs] = form;
    jacobian.resize(first + number + 1, {.count = rows});
    jacobian.back().pieces.push_back(channels == 0 ? Piece{offset, take({rows, outputs})}
                                                   : Piece{offset, take({rows, channels, outputs}),
                                                           take({rows, channels, inputs})});
  }
}

}  // namespace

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

CommandList TotalLoss::bounding() const {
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
    if (!loss_.overwrites()) exchange_.clear();
    loss_.evaluate(Split::step, exchange_.losses(), exchange_.gradient());
  });
  static_cast<void>(exchange_.begin({.failure = failure}));
  run(exchange_.rest());
  replica_.device_context.synchronize();

  Trial trial{replica_.parameters.clone(), exchange_.losses().clone(),
              exchange_.gradient().clone()};
  trial.loss = trial.losses.sum(at::kDouble).item<double>();
  if (!std::isfinite(trial.loss + trial.gradient.sum().item<double>())) {
    trial.loss = std::numeric_limits<double>::infinity();
  }
  if (!lower_.defined()) return trial;
  const Tensor values = replica_.variables();
  const Tensor gradient = trial.gradient.slice(0, replica_.weights().numel());
  gradient.masked_fill_(values.le(lower_).logical_and(gradient.gt(0)), 0);
  gradient.masked_fill_(values.ge(upper_).logical_and(gradient.lt(0)), 0);
  return trial;
}

double TotalLoss::agreed(double number) {
  return replica_.shards > 1 ? from_rank_0(*replica_.device_context.hosts, number) : number;
}

void TotalLoss::agree(const Tensor& values) {
  replica_.device_context.peers->broadcast(values.slice(0, replica_.ownership->own().end), 0);
  replica_.ownership->fetch_copies(values)();
  replica_.device_context.synchronize();
}

Tensor TotalLoss::products(const Tensor& rows, const Tensor& vector) {
  if (!replica_.ownership->is_model_parallel()) return rows.mv(vector);
  Shard counted = replica_.ownership->own();
  if (replica_.shard == 0) counted.end = vector.numel();
  Tensor sums =
      rows.slice(1, counted.begin, counted.end).mv(vector.slice(0, counted.begin, counted.end));
  sum(sums);
  return sums;
}

bool TotalLoss::any(const Tensor& flags) {
  const Tensor count = flags.sum(at::kDouble).view({1});
  if (replica_.ownership->is_model_parallel()) sum(count);
  return count.item<double>() > 0;
}

Tensor TotalLoss::free_at(const Trial& here) const {
  return here.gradient.slice(0, -lower_.numel()).ne(0);
}

Tensor TotalLoss::expand(const Tensor& parameters) {
  Tensor slope;
  if (!loss_.pde().is_energy()) return slope;
  together(*replica_.device_context.hosts, [&] { slope = loss_.expand(parameters); });
  return slope;
}

Tensor TotalLoss::residuals(const Tensor& parameters) {
  Tensor residuals;
  together(*replica_.device_context.hosts, [&] { residuals = loss_.residuals(parameters); });
  return residuals;
}

Jacobian TotalLoss::jacobian(const Trial& here) {
  Jacobian jacobian;
  together(*replica_.device_context.hosts, [&] { jacobian = loss_.jacobian(here.parameters); });
  for (Rows& rows : jacobian) rows = rows.to(at::kDouble);
  if (!lower_.defined()) return jacobian;
  const Tensor is_free = free_at(here);
  for (const Rows& rows : jacobian) rows.pieces.back().left.slice(1, -lower_.numel()).mul_(is_free);
  return jacobian;
}

void TotalLoss::sum(const Tensor& values) {
  const DeviceContext& context = replica_.device_context;
  Communicator& replicas =
      values.is_cpu() == context.device.is_cpu() ? *context.peers : *context.hosts;
  timed(Phase::allreduce, [&] { replicas.allreduce(values); });
  context.synchronize();
}

Tensor TotalLoss::gather(const Tensor& by_row) {
  const DeviceContext& context = replica_.device_context;
  std::vector<std::int64_t> offsets{0};
  for (const Tensor& size :
       detail::gather(*context.hosts, at::full({1}, by_row.numel(), at::kLong))) {
    offsets.push_back(offsets.back() + size.item<std::int64_t>());
  }
  Tensor all = by_row.new_empty({offsets.back()});
  all.narrow(0, offsets[replica_.shard], by_row.numel()).copy_(by_row);
  context.peers->allgather(all, offsets);
  context.synchronize();
  return all;
}

Jacobian TotalLoss::gather(const Jacobian& own) {
  if (replica_.shards == 1) return own;
  const Tensor numbers = gather(numbers_of(own, replica_.device_context.device));
  Jacobian all;
  std::int64_t taken = 0;
  for (const Tensor& forms : detail::gather(*replica_.device_context.hosts, forms_of(own))) {
    append(all, forms, numbers, taken);
  }
  return all;
}

bool TotalLoss::is_mine(std::int64_t task) const {
  return task % replica_.shards == replica_.shard;
}

}  // namespace pinn::detail
