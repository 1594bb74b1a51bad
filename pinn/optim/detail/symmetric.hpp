#pragma once

#include <cstdint>

#include <pinn/derivatives/detail/kernels/kernel.hpp>
#include <pinn/tensor.hpp>

namespace pinn::detail {

/// A positive semidefinite matrix of doubles, of which only the upper triangle counts, with a
/// Cholesky solver. On a CPU it uses the fused kernel's product, as LibTorch has none that leaves
/// out the lower triangle.
class Symmetric {
 public:
  /// Makes a zero matrix of `size` by `size`.
  Symmetric(std::int64_t size, at::Device device, const Kernel& kernel = chosen_kernel());

  /// The side of the storage, which is `size` or a little more.
  [[nodiscard]] std::int64_t stride() const { return storage_.size(0); }
  /// The matrix's storage, which is contiguous, and zero in the rows and columns past `size`.
  [[nodiscard]] const Tensor& storage() const { return storage_; }

  /// Adds rowsᵀ · rows, where `rows` has `stride` columns and is best about 200 high.
  void add_gram(const Tensor& rows) const;
  /// Computes the Cholesky factor of the matrix plus `shift` · I, and returns whether there is one.
  [[nodiscard]] bool factor(double shift);
  /// Solves the system that `factor` last factored.
  [[nodiscard]] Tensor solve(const Tensor& right_side) const;

 private:
  const Kernel& kernel_;
  Tensor storage_;
  /// The upper Cholesky factor. The entries below its diagonal are arbitrary.
  Tensor upper_;
};

}  // namespace pinn::detail
