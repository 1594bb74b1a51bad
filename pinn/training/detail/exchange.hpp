#pragma once

#include <cstdint>
#include <exception>
#include <vector>

#include <pinn/distributed/detail/communicator.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// What one rank has to tell the others, apart from its gradient.
struct News {
  std::vector<double> losses;
  bool stop = false;
  bool resampled_interior = false;
  bool resampled_boundary = false;
  std::exception_ptr failure;
};

/// A step's one allreduce, and the buffer that it sums: the gradient, the losses, then the flags.
class Exchange {
 public:
  Exchange(Communicator& ranks, const Tensor& parameters, std::int64_t terms);

  /// For this rank to fill before a sum, and to read after it.
  [[nodiscard]] const Tensor& gradient() const { return gradient_; }

  /// Collective. The losses of all ranks, and whether any wants to stop. Throws on all ranks if one
  /// has failed, or if only some have resampled.
  [[nodiscard]] News sum(const News& mine) { return sum(mine, tail_); }
  [[nodiscard]] News sum_with_gradient(const News& mine) { return sum(mine, buffer_); }

 private:
  News sum(const News& mine, const Tensor& part);

  Communicator& ranks_;
  Tensor buffer_;
  Tensor gradient_;
  Tensor tail_;
};

}  // namespace pinn::detail
