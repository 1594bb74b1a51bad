#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <pinn/optim/detail/objective.hpp>
#include <pinn/optim/detail/sparsity.hpp>
#include <pinn/optim/detail/symmetric.hpp>

namespace pinn::detail {

/// Solutions with a sum over the replicas of positive semidefinite matrices, in blocks by their
/// segments. Each replica eliminates those that it alone has, the least connected first. What is
/// left is dense and small: the joint segments. That is summed, and factored by all.
class BlockCholesky {
 public:
  /// Those that are not zero, by two numbers of segments, of which the first is not the larger.
  using Blocks = std::map<std::pair<int, int>, Tensor>;

  /// It looks only at which `blocks` there are.
  BlockCholesky(const Sparsity& sparsity, const Blocks& blocks);

  /// That `factor` will take.
  [[nodiscard]] double bytes() const;
  /// Collective. Of the matrix plus `shift` · I. False if that has no factor.
  [[nodiscard]] bool factor(Objective& objective, const Blocks& blocks, double shift);
  /// Collective. The right side is the sum of the replicas'.
  [[nodiscard]] Tensor solve(Objective& objective, const Tensor& right_side) const;

 private:
  /// A segment's blocks with itself and with later ones, side by side. Once it is eliminated, they
  /// are L, where the first was LLᵀ, and L⁻¹ times the others.
  struct Panel {
    Sparsity::Segment segment;
    /// The numbers of those panels, and the columns where their blocks start, with the last's end.
    std::vector<int> others;
    std::vector<std::int64_t> starts;
    Tensor values;

    [[nodiscard]] std::size_t place_of(int other) const;
    /// Of the places from `first` to before `end`.
    [[nodiscard]] Tensor blocks(std::size_t first, std::size_t end) const;
  };

  void load(const Blocks& blocks);
  [[nodiscard]] bool eliminate(const Panel& panel, double shift) const;
  void take_out_of(const Panel& panel, std::size_t place) const;
  void solve_joint(Objective& objective, const Tensor& values) const;

  std::int64_t joint_parameters_;
  /// In the order of elimination, the joint ones last.
  std::vector<Panel> panels_;
  std::size_t first_joint_ = 0;
  /// Of each segment.
  std::vector<int> panel_of_;
  std::optional<Symmetric> joint_;
};

}  // namespace pinn::detail
