#pragma once

#include <cstdint>

#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// A positive semidefinite matrix of doubles, of which only the upper triangle counts, and
/// solutions with it. On a CPU it works with the fused kernel's product, as LibTorch has none that
/// leaves out the lower triangle.
class Symmetric {
 public:
  /// Zero.
  Symmetric(std::int64_t size, at::Device device, const Kernel& kernel = chosen_kernel());

  /// The side of its storage, which is `size` or a little more.
  [[nodiscard]] std::int64_t stride() const { return storage_.size(0); }
  /// Contiguous, and zero past `size`.
  [[nodiscard]] const Tensor& storage() const { return storage_; }

  /// Adds rowsᵀ · rows, where `rows` has `stride` columns and is best about 200 high.
  void add_gram(const Tensor& rows) const;
  /// Makes the Cholesky factor of itself plus `shift` · I, and says whether that has one.
  [[nodiscard]] bool factor(double shift);
  /// With what was factored last.
  [[nodiscard]] Tensor solve(const Tensor& right_side) const;

 private:
  const Kernel& kernel_;
  Tensor storage_;
  /// What is below its diagonal is arbitrary.
  Tensor upper_;
};

}  // namespace pinn::detail
