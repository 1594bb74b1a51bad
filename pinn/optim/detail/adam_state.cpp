#include <algorithm>
#include <array>

#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <pinn/optim/detail/method.hpp>
#include <pinn/optim/detail/schedule.hpp>

namespace pinn::detail {
namespace {

/// Adam's state, all of which is on the parameters' device and stays at the same addresses.
class AdamState final : public Descent {
 public:
  AdamState(const Adam& options, const Tensor& parameters, Sparsity sparsity)
      : options_(options),
        sparsity_(std::move(sparsity)),
        mean_(at::zeros_like(parameters)),
        mean_square_(at::zeros_like(parameters)),
        steps_(at::zeros({1}, parameters.options().dtype(at::kFloat))) {}

  Command update(const Tensor& parameters, const Tensor& gradient, const Tensor& skip) override {
    const std::array lists{runs_of(parameters), runs_of(gradient), runs_of(mean_),
                           runs_of(mean_square_)};
    return {Phase::update, [=, options = options_, steps = std::vector(lists[0].size(), steps_)] {
              if (options.l1 > 0) gradient.add_(parameters.sign(), options.l1);
              if (options.l2 > 0) gradient.add_(parameters, options.l2);
              const auto descend = [&](const auto& lr) {
                at::_fused_adamw_(lists[0], lists[1], lists[2], lists[3], {}, steps, lr,
                                  options.beta1, options.beta2, options.weight_decay,
                                  options.epsilon, /*amsgrad=*/false, /*maximize=*/false,
                                  /*grad_scale=*/{}, /*found_inf=*/skip);
              };
              is_constant(options.decay)
                  ? descend(options.lr)
                  : descend(decayed_rate(options.lr, options.decay, steps.front().sub(1)));
            }};
  }

  [[nodiscard]] const Tensor& updates() const override { return steps_; }

  void restart() override {
    for (const Tensor& memory : {mean_, mean_square_, steps_}) memory.zero_();
  }

  void save(State& state) const override {
    state.put("adam.mean", mean_);
    state.put("adam.mean_square", mean_square_);
    state.put("adam.steps", steps_);
  }

  void load(const State& state) override {
    state.copy_out("adam.mean", mean_);
    state.copy_out("adam.mean_square", mean_square_);
    state.copy_out("adam.steps", steps_);
  }

  [[nodiscard]] std::vector<std::string> per_parameter_arrays() const override {
    return {"adam.mean", "adam.mean_square"};
  }

  [[nodiscard]] std::string_view name() const override { return "Adam"; }

  [[nodiscard]] std::string settings() const override {
    return fmt::format("Adam (lr, betas, epsilon): {}\n{}weight_decay: {}\nl1 and l2: {}\n",
                       std::array{options_.lr, options_.beta1, options_.beta2, options_.epsilon},
                       settings_of(options_.decay), options_.weight_decay,
                       std::array{options_.l1, options_.l2});
  }

  [[nodiscard]] std::vector<std::pair<std::string, Tensor>> memory() const override {
    return {{"Adam's mean", mean_}, {"Adam's mean square", mean_square_}};
  }

 private:
  /// Splits `all` into its segments. The update rounds the end of a tensor differently from the
  /// rest, so each subdomain's network is a tensor of its own, and is updated alike wherever a
  /// replica has it.
  [[nodiscard]] std::vector<Tensor> runs_of(const Tensor& all) const {
    if (sparsity_.segments.empty()) return {all};
    std::vector<Tensor> runs(sparsity_.segments.size());
    std::ranges::transform(sparsity_.segments, runs.begin(), [&](const Sparsity::Segment& run) {
      return all.narrow(0, run.offset, run.size);
    });
    return runs;
  }

  Adam options_;
  Sparsity sparsity_;
  Tensor mean_;
  Tensor mean_square_;
  Tensor steps_;
};

}  // namespace

std::unique_ptr<Method> start(const Adam& options, const Subject& subject) {
  check_moments("Adam", options.lr, {options.beta1, options.beta2}, options.epsilon, options.decay);
  require_option(options.weight_decay >= 0, "Adam's weight_decay", options.weight_decay,
                 "finite and not negative");
  require_option(options.l1 >= 0, "Adam's l1", options.l1, "finite and not negative");
  require_option(options.l2 >= 0, "Adam's l2", options.l2, "finite and not negative");
  return std::make_unique<AdamState>(options, subject.parameters, subject.sparsity);
}

}  // namespace pinn::detail
