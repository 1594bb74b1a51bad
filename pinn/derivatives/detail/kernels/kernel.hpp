// The fused kernel, as the rest of the engine sees it: built once for each instruction set.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <pinn/derivatives/detail/kernels/layout.hpp>
#include <pinn/derivatives/detail/kernels/strided.hpp>

namespace pinn::detail {

/// The seconds that a sweep spends in its forward and backward passes.
struct Laps {
  double (*clock)();
  double forward = 0;
  double backward = 0;
};

/// A contiguous range of points for one thread, and where their results go.
template <class T>
struct Job {
  const Architecture& network;
  const Plan& plan;
  const Layout& layout;
  /// The network's weights, followed by the trained variables.
  const T* parameters;
  /// The points, as a row-major matrix of `count` by `dim`.
  const T* points;
  std::ptrdiff_t count;
  int dim;
  /// Aligned scratch memory of `layout.size` vectors.
  void* workspace;
  /// An accumulator for the sum of squares of each residual.
  double* squares;
  /// An accumulator for the gradient, or null if no gradient is wanted.
  T* gradient;
  /// An output for the residuals, row-major, `count` by `plan.terms`; or null.
  T* residuals;
  /// An accumulator for the timings, or null.
  Laps* laps;
  /// An output for the Jacobian's factors, written in place of a gradient; or null. Each point has
  /// a row of `factor_count` numbers: the derivatives by the variables and then, from the last
  /// layer to the first, the derivative by any α, the layer's inputs and the adjoints of its
  /// outputs, each channel after channel.
  T* factors;
  std::ptrdiff_t factor_count;
  /// Values that are appended to every point's row as further columns.
  const double* constants;
  int constant_count;
};

/// Adds AᵀA to the upper triangle of `sums`, in the rows of some panels of A's columns.
struct GramJob {
  static constexpr std::ptrdiff_t panel_width = 24;

  /// The matrix A, panel after panel, each row-major, `depth` by `panel_width`. Both this and
  /// `sums` are aligned for SIMD.
  const double* packed;
  std::ptrdiff_t depth;
  std::ptrdiff_t panels;
  double* sums;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t first_panel;
  std::ptrdiff_t end_panel;
};

/// Adds left · right to `result`. `right` is contiguous, and its rows and those of `result` are
/// whole, aligned vectors.
struct ProductJob {
  Strided<const double> left;
  const double* right;
  Strided<double> result;
  std::ptrdiff_t rows;
  std::ptrdiff_t columns;
  std::ptrdiff_t depth;
};

struct Kernel {
  std::string_view name;
  int vector_bytes;
  void (*run_float)(const Job<float>&);
  void (*run_double)(const Job<double>&);
  void (*add_gram)(const GramJob&);
  void (*add_product)(const ProductJob&);
  /// Adds `factor` times the `size` numbers at `from` to those at `sum`.
  void (*add_multiple)(double* sum, double factor, const double* from, std::ptrdiff_t size);

  void run(const Job<float>& job) const { run_float(job); }
  void run(const Job<double>& job) const { run_double(job); }
};

/// The kernels that this processor can run, fastest first.
[[nodiscard]] std::vector<const Kernel*> available_kernels();
/// Returns the fastest kernel, or the one that the environment variable PINN_SIMD names.
[[nodiscard]] const Kernel& chosen_kernel();

}  // namespace pinn::detail
