#include <algorithm>
#include <span>
#include <stdexcept>

#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <pinn/distributed/detail/failure.hpp>
#include <pinn/training/detail/exchange.hpp>

namespace pinn::detail {
namespace {

/// Once summed, each counts the ranks that raised it.
enum Flag : std::uint8_t { stop, interior, boundary, failed, flag_count };

}  // namespace

Exchange::Exchange(Communicator& ranks, const Tensor& parameters, std::int64_t terms)
    : ranks_(ranks),
      buffer_(at::zeros({parameters.numel() + terms + flag_count}, parameters.options())),
      gradient_(buffer_.slice(0, 0, parameters.numel())),
      tail_(buffer_.slice(0, parameters.numel())) {}

News Exchange::sum(const News& mine, const Tensor& part) {
  std::vector<double> tail(tail_.numel());
  const auto flags = std::span(tail).last<flag_count>();
  std::ranges::copy(mine.losses, tail.begin());
  flags[stop] = mine.stop ? 1 : 0;
  flags[interior] = mine.resampled_interior ? 1 : 0;
  flags[boundary] = mine.resampled_boundary ? 1 : 0;
  flags[failed] = mine.failure ? 1 : 0;

  const Tensor in_double = at::from_blob(tail.data(), {std::ssize(tail)}, at::kDouble);
  tail_.copy_(in_double);
  ranks_.allreduce(part);
  in_double.copy_(tail_);

  if (flags[failed] > 0) share_failure(ranks_, mine.failure);
  for (const double count : {flags[interior], flags[boundary]}) {
    if (count == 0 || count == ranks_.size()) continue;
    throw std::logic_error("a callback resampled on some ranks only, but every rank must");
  }
  return {.losses = {tail.begin(), tail.end() - flag_count}, .stop = flags[stop] > 0};
}

}  // namespace pinn::detail
