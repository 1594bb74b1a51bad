// What a checkpoint keeps of a run: arrays on the host, by name.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// The named arrays of a checkpoint. Getters throw `std::runtime_error` if an entry is missing or
/// has another shape.
struct State {
  std::map<std::string, Tensor> arrays;

  void put(const std::string& name, const Tensor& values);
  void put_count(const std::string& name, std::int64_t count);

  /// Returns the array `name`, which must have the shape `sizes`. A size of -1 matches any.
  [[nodiscard]] const Tensor& get(const std::string& name, at::IntArrayRef sizes) const;
  [[nodiscard]] std::int64_t count(const std::string& name) const;
  void copy_out(const std::string& name, const Tensor& target) const {
    target.copy_(get(name, target.sizes()));
  }
};

/// Broadcasts the arrays of rank 0's state to all ranks. Collective.
[[nodiscard]] State from_rank_0(Communicator& ranks, const State& state);

}  // namespace pinn::detail
