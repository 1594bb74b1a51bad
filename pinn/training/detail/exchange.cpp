#include <array>
#include <stdexcept>

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/distributed/detail/agreement.hpp>
#include <pinn/distributed/detail/failure.hpp>
#include <pinn/training/detail/exchange.hpp>

namespace pinn::detail {
namespace {

/// The position of each flag in the buffer. After the sum, each counts the replicas that raised it.
enum Flag : std::uint8_t {
  stop,
  signalled,
  timed_out,
  interior,
  boundary,
  new_commands,
  failed,
  flag_count
};

void write_flags(const ControlFlags& control, const Tensor& flags) {
  const std::array<bool, flag_count> raised{control.stop,
                                            control.signalled,
                                            control.timed_out,
                                            control.resampled_interior,
                                            control.resampled_boundary,
                                            control.new_commands,
                                            control.failure != nullptr};
  with_number_type(flags, [&]<class T>(T) { std::ranges::copy(raised, flags.data_ptr<T>()); });
}

}  // namespace

Exchange::Exchange(const Replica& replica, std::int64_t terms)
    : device_context_(replica.device_context),
      ownership_(replica.ownership),
      buffer_(replica.parameters.new_zeros({replica.parameters.numel() + 1 + terms + flag_count})),
      gradient_(buffer_.slice(0, 0, replica.parameters.numel())),
      losses_(buffer_.narrow(0, gradient_.numel() + 1, terms)),
      flags_(buffer_.slice(0, gradient_.numel() + 1 + terms)) {}

ControlFlags Exchange::control_in(const Tensor& flags, const ControlFlags& mine) const {
  const std::vector<double> counts = values_of(flags);
  const auto is_of_some = [&](Flag flag) {
    return counts[flag] > 0 && counts[flag] < device_context_.hosts->size();
  };
  if (counts[failed] > 0 || is_of_some(interior) || is_of_some(boundary)) {
    // Whoever catches the error may read the device, and that wait would have no timeout.
    device_context_.synchronize();
    share_failure(*device_context_.hosts, mine.failure);
    throw std::logic_error("a callback resampled on some ranks only, but every rank must");
  }
  return {.stop = counts[stop] > 0,
          .signalled = counts[signalled] > 0,
          .timed_out = counts[timed_out] > 0,
          .new_commands = counts[new_commands] > 0};
}

ControlFlags Exchange::share(const ControlFlags& mine) const {
  const Tensor flags = at::empty({flag_count}, at::kDouble);
  write_flags(mine, flags);
  timed(Phase::waiting, [&] { device_context_.hosts->allreduce(flags); });
  return control_in(flags, mine);
}

CommandList Exchange::sum() const {
  // When profiling, a barrier separates the wait for the slowest replica from the transfer.
  const auto meet = [hosts = device_context_.hosts] {
    if (Timeline::current() != nullptr) barrier(*hosts);
  };
  const std::int64_t first = ownership_->own().end;
  const auto add_up = [peers = device_context_.peers, first, gradient = gradient_,
                       shared = buffer_.slice(0, first), probe = buffer_[gradient_.numel()]] {
    // Zero times a sum is zero, unless the sum is not finite.
    if (first > 0) probe.copy_(gradient.slice(0, 0, first).sum().mul_(0));
    peers->allreduce(shared);
    if (first > 0) gradient.add_(probe);
  };
  return {{Phase::waiting, meet}, {Phase::allreduce, add_up}};
}

ControlFlags Exchange::begin(const ControlFlags& mine) const {
  if (device_context_.queues) return share(mine);
  write_flags(mine, flags_);
  run(sum());
  return control_in(flags_, mine);
}

CommandList Exchange::rest() const {
  if (!device_context_.queues) return {};
  CommandList commands = sum();
  commands.insert(commands.begin(), {Phase::copies, [ownership = ownership_, gradient = gradient_] {
                                       const Timeline::Use as_one_event(nullptr);
                                       ownership->return_gradient(gradient)();
                                     }});
  return commands;
}

}  // namespace pinn::detail
