// Residuals that are sums over several points, as periodic conditions and integrals are.
#pragma once

#include <functional>
#include <memory>

#include <pinn/derivatives/detail/evaluator.hpp>

namespace pinn::detail {

using EvaluatorMaker = std::function<std::unique_ptr<Evaluator>(const Equations&)>;

/// A row of its requests holds the rows of `group` points side by side, and its residual is the sum
/// of theirs. Any pointwise engine can run that in two passes: the first finds the sums, and the
/// second shifts each point's residual to its group's sum, which gives the gradient of the square.
class GroupedEvaluator final : public Evaluator {
 public:
  /// `equations` are those of one point, and have their count.
  GroupedEvaluator(const Equations& equations, std::int64_t group, const EvaluatorMaker& make);

  std::shared_ptr<const CommandList> begin(const Request& request) override;

 private:
  void allocate(const Request& request, const Tensor& points);
  [[nodiscard]] Command summing(const Request& request, const Tensor& points) const;

  std::int64_t group_;
  std::unique_ptr<Evaluator> summands_;
  std::unique_ptr<Evaluator> gradients_;
  /// A row for each point: its residuals; and its own row, followed by their shifts.
  Tensor residuals_;
  Tensor shifted_;
  /// The losses that the passes give are of single points.
  Tensor unwanted_losses_;
  Tensor weights_;
  std::vector<double> host_weights_;
  /// The script, and those of the passes that it was made of.
  std::shared_ptr<const CommandList> commands_;
  std::shared_ptr<const CommandList> first_;
  std::shared_ptr<const CommandList> second_;
  const void* losses_ = nullptr;
};

/// A row for each point.
[[nodiscard]] inline Tensor ungrouped(const Tensor& rows, std::int64_t group) {
  return rows.view({rows.size(0) * group, rows.size(1) / group});
}

}  // namespace pinn::detail
