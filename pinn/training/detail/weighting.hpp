#pragma once

#include <optional>
#include <string>
#include <vector>

#include <pinn/training/detail/total_loss.hpp>

namespace pinn::detail {

/// Keeps the adaptive weights of the loss: balancing, attention and causality. Every replica has
/// the weights of all points.
class Weighting {
 public:
  /// Throws unless the options suit the loss.
  static void check(const CompileOptions& options, const Replica& replica, const Loss& loss);

  Weighting(const Replica& replica, Loss& loss, TotalLoss& total, const CompileOptions& options);

  [[nodiscard]] bool is_on() const { return balancing_ || attention_ || causality_; }
  /// Collective. Makes the changes that are due before this step, and says whether there were any.
  [[nodiscard]] bool update();
  /// Drops the points' weights, for when the loss loads other points.
  void forget_points() { attended_ = causal_ = Tensor(); }

  void save(State& state) const;
  void load(const State& state);
  [[nodiscard]] std::string settings() const;

 private:
  [[nodiscard]] std::vector<double> gradient_norms();
  [[nodiscard]] std::vector<double> kernel_means();
  void balance(const Balancing& options);
  void attend(const Attention& options, const Tensor& squares);
  void order_in_time(const Causality& options, const Tensor& squares, const Tensor& times);
  void apply();

  const Replica& replica_;
  Loss& loss_;
  TotalLoss& total_;
  std::optional<Balancing> balancing_;
  std::optional<Attention> attention_;
  std::optional<Causality> causality_;
  std::int64_t updated_at_ = -1;
  // Each of these tensors is undefined while it is all ones. `balance_` multiplies the terms, and
  // the other two multiply the PDE's residual at each point.
  Tensor balance_;
  Tensor attended_;
  Tensor causal_;
};

}  // namespace pinn::detail
