#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <pinn/optim/detail/objective.hpp>
#include <pinn/optim/detail/sparsity.hpp>
#include <pinn/optim/detail/symmetric.hpp>

namespace pinn::detail {

/// Solves linear systems whose matrix is a sum over the replicas of positive semidefinite matrices,
/// stored in blocks by segment. Each replica eliminates the segments that it alone has, the least
/// connected first. What is left, the joint segments, is dense and small; it is summed over the
/// replicas, and factored by all.
class BlockCholesky {
 public:
  /// The non-zero blocks, keyed by the numbers (i, j) of two segments with i ≤ j.
  using Blocks = std::map<std::pair<int, int>, Tensor>;

  /// Plans the elimination from which `blocks` are present, without reading their values.
  BlockCholesky(const Sparsity& sparsity, const Blocks& blocks);

  /// Returns the number of bytes that `factor` will need.
  [[nodiscard]] double bytes() const;
  /// Factors the matrix plus `shift` · I, and returns false if it has no Cholesky factor.
  /// Collective.
  [[nodiscard]] bool factor(Objective& objective, const Blocks& blocks, double shift);
  /// Solves with the last factor, for the sum of the replicas' right-hand sides. Collective.
  [[nodiscard]] Tensor solve(Objective& objective, const Tensor& right_side) const;

 private:
  /// A segment's blocks with itself and with later segments, side by side. Eliminating the segment
  /// replaces the diagonal block LLᵀ with L, and multiplies the other blocks by L⁻¹.
  struct Panel {
    Sparsity::Segment segment;
    /// `others` has the number of the panel that each block couples to. `starts` has the column
    /// where each block starts, and then the end of the last.
    std::vector<int> others;
    std::vector<std::int64_t> starts;
    Tensor values;

    [[nodiscard]] std::size_t place_of(int other) const;
    /// Returns a view of the blocks at the places [first, end).
    [[nodiscard]] Tensor blocks(std::size_t first, std::size_t end) const;
  };

  void load(const Blocks& blocks);
  [[nodiscard]] bool eliminate(const Panel& panel, double shift) const;
  void take_out_of(const Panel& panel, std::size_t place) const;
  void solve_joint(Objective& objective, const Tensor& values) const;

  std::int64_t joint_parameters_;
  /// The panels in the order of elimination, the joint ones last.
  std::vector<Panel> panels_;
  std::size_t first_joint_ = 0;
  /// The index in `panels_` of each segment's panel.
  std::vector<int> panel_of_;
  std::optional<Symmetric> joint_;
};

}  // namespace pinn::detail
