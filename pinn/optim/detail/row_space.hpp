// A network's Jacobian has few singular values above any damping: a few hundred of two thousand.
// Its rows are then nearly in a small space, and so is the step of Gauss-Newton.
#pragma once

#include <cstdint>
#include <optional>

#include <pinn/optim/detail/objective.hpp>

namespace pinn::detail {

/// A matrix J, which but for a small remainder is `coordinates` · `basis`ᵀ.
struct RowSpace {
  /// The vectors come in blocks of this many.
  static constexpr std::int64_t block = 48;

  /// Orthonormal columns, as (blocks, columns of J, block). They are the same on all replicas.
  Tensor basis;
  /// J times those columns, for this replica's rows.
  Tensor coordinates;

  /// These two return the basis's matrix, or its transpose, times a vector.
  [[nodiscard]] Tensor times(const Tensor& in_basis) const;
  [[nodiscard]] Tensor transposed_times(const Tensor& by_parameter) const;
};

/// Returns a basis that leaves a remainder whose squares sum to about `tolerance` at most, or
/// nothing if that would take over `most` vectors. `rows` are this replica's, in float64 on a CPU,
/// and `numbers` are their places among those of all. Collective.
///
/// Each block comes from random signed sums of the rows, in the manner of Clarkson and Woodruff
/// (2013). What the earlier blocks leave of those sums is an unbiased estimate of the remainder.
[[nodiscard]] std::optional<RowSpace> row_space_of(Objective& objective, const Tensor& rows,
                                                   const Tensor& numbers, double tolerance,
                                                   std::int64_t most);

}  // namespace pinn::detail
