#include <algorithm>
#include <sstream>
#include <stdexcept>

#include <ATen/ops/scalar_tensor.h>
#include <fmt/format.h>

#include <pinn/detail/state.hpp>
#include <pinn/distributed/detail/agreement.hpp>

namespace pinn::detail {
namespace {

std::runtime_error unfit(const std::string& name) {
  return std::runtime_error(fmt::format("the checkpoint has no \"{}\" that fits the model", name));
}

}  // namespace

void State::put(const std::string& name, const Tensor& values) {
  arrays[name] = values.to(at::kCPU, values.scalar_type(), false, /*copy=*/true);
}

void State::put_count(const std::string& name, std::int64_t count) {
  arrays[name] = at::scalar_tensor(count, at::kLong).view({1});
}

const Tensor& State::get(const std::string& name, at::IntArrayRef sizes) const {
  const auto fits = [](std::int64_t found, std::int64_t wanted) {
    return found == wanted || wanted == -1;
  };
  const auto entry = arrays.find(name);
  if (entry == arrays.end() || !std::ranges::equal(entry->second.sizes(), sizes, fits)) {
    throw unfit(name);
  }
  return entry->second;
}

std::int64_t State::count(const std::string& name) const {
  const auto count = get(name, {1}).item<std::int64_t>();
  if (count < 0) throw unfit(name);
  return count;
}

State from_rank_0(Communicator& ranks, const State& state) {
  std::string listing;
  for (const auto& [name, _] : state.arrays) listing += name + '\n';
  State shared = state;
  std::istringstream names(from_rank_0(ranks, listing));
  for (std::string name; std::getline(names, name);) {
    shared.arrays[name] = from_rank_0(ranks, shared.arrays[name]);
  }
  return shared;
}

}  // namespace pinn::detail
