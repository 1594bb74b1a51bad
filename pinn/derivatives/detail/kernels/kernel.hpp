// The fused kernel, as the rest of the engine sees it: built once for each instruction set.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <pinn/derivatives/detail/kernels/layout.hpp>

namespace pinn::detail {

/// The seconds that a sweep spends on its two ways.
struct Laps {
  double (*clock)();
  double forward = 0;
  double backward = 0;
};

/// A run of points for one thread, and where their results go.
template <class T>
struct Job {
  const Architecture& network;
  const Plan& plan;
  const Layout& layout;
  /// The network's, then the trained variables.
  const T* parameters;
  /// Row-major, `count` by `dim`.
  const T* points;
  std::ptrdiff_t count;
  int dim;
  /// `layout.size` vectors, aligned.
  void* workspace;
  /// Added to: the sum of squares of each residual.
  double* squares;
  /// Added to, unless null.
  T* gradient;
  /// Row-major, `count` by `plan.terms`. Written, unless null.
  T* residuals;
  /// Added to, unless null.
  Laps* laps;
  /// Written in place of a gradient, unless null: a row of `factor_count` for each point. It has
  /// the derivatives by the variables and then, from the last layer to the first, that by any α,
  /// the layer's inputs and the adjoints of its outputs, each channel after channel.
  T* factors;
  std::ptrdiff_t factor_count;
  /// Further columns of every point's row.
  const double* constants;
  int constant_count;
};

/// Adds AᵀA to the upper triangle of `sums`, in the rows of some panels of A's columns.
struct GramJob {
  static constexpr std::ptrdiff_t panel_width = 24;

  /// Panel after panel, each row-major, `depth` by `panel_width`. Aligned, as `sums` is.
  const double* packed;
  std::ptrdiff_t depth;
  std::ptrdiff_t panels;
  double* sums;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t first_panel;
  std::ptrdiff_t end_panel;
};

struct Kernel {
  std::string_view name;
  int vector_bytes;
  void (*run_float)(const Job<float>&);
  void (*run_double)(const Job<double>&);
  void (*add_gram)(const GramJob&);

  void run(const Job<float>& job) const { run_float(job); }
  void run(const Job<double>& job) const { run_double(job); }
};

/// The kernels that this processor can run, fastest first.
[[nodiscard]] std::vector<const Kernel*> available_kernels();
/// The fastest, or the one that the environment variable PINN_SIMD names.
[[nodiscard]] const Kernel& chosen_kernel();

}  // namespace pinn::detail
