// Residuals that are sums over several points, as periodic conditions and integrals are.
#pragma once

#include <functional>
#include <memory>

#include <pinn/derivatives/detail/evaluator.hpp>

namespace pinn::detail {

using EvaluatorMaker = std::function<std::unique_ptr<Evaluator>(const Equations&)>;

/// Evaluates residuals that sum over groups of points. A row of a request holds the rows of `group`
/// points side by side, and its residual is the sum of their residuals. Any pointwise engine can
/// run that in two passes: the first finds the sums, and the second shifts each point's residual to
/// its group's sum, which gives the gradient of the square.
class GroupedEvaluator final : public Evaluator {
 public:
  /// `equations` are the summands at a single point, and their `count` must be set.
  GroupedEvaluator(const Equations& equations, std::int64_t group, const EvaluatorMaker& make);

  std::shared_ptr<const CommandList> begin(const Request& request) override;

 private:
  void allocate(const Request& request, const Tensor& points);
  [[nodiscard]] Command summing(const Request& request, const Tensor& points) const;

  std::int64_t group_;
  std::unique_ptr<Evaluator> summands_;
  std::unique_ptr<Evaluator> gradients_;
  /// Both buffers have a row for each point. `residuals_` holds the point's residuals, and
  /// `shifted_` its input row followed by the shift of each residual.
  Tensor residuals_;
  Tensor shifted_;
  /// Receives the losses of the two passes, which are of single points and so are discarded.
  Tensor unwanted_losses_;
  Tensor weights_;
  std::vector<double> host_weights_;
  /// The cached command list, and the command lists of the two passes from which it was built.
  std::shared_ptr<const CommandList> commands_;
  std::shared_ptr<const CommandList> first_;
  std::shared_ptr<const CommandList> second_;
  const void* losses_ = nullptr;
};

/// Views `rows`, which each hold `group` points side by side, as a matrix with a row for each
/// point.
[[nodiscard]] inline Tensor ungrouped(const Tensor& rows, std::int64_t group) {
  return rows.view({rows.size(0) * group, rows.size(1) / group});
}

}  // namespace pinn::detail
