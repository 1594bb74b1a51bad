#include <algorithm>
#include <cmath>
#include <vector>

#include <ATen/ops/empty.h>
#include <Eigen/Core>
#include <fmt/format.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/optim/detail/quasi_newton.hpp>

namespace pinn::detail {
namespace {

/// L-BFGS in the compact form of Byrd, Nocedal and Schnabel (1994). It reads the stored pairs in
/// three matrix products a step, where the two-loop recursion makes four small calls for each pair.
class LbfgsState final : public QuasiNewton {
 public:
  LbfgsState(const LBFGS& options, const Tensor& parameters)
      : QuasiNewton("L-BFGS", {options.ftol, options.gtol, options.max_line_search}),
        options_(options),
        pairs_(at::empty({options.memory, 2, parameters.numel()}, parameters.options())) {}

  void restart() override { learnt_ = 0; }

  void save(State& state) const override {
    state.put_count("lbfgs.learnt", learnt_);
    if (is_blank()) return;
    state.put("lbfgs.pairs", rows());
    state.put("lbfgs.s_dot_y", to_tensor(s_dot_y_, at::kDouble));
    state.put("lbfgs.y_dot_y", to_tensor(y_dot_y_, at::kDouble));
  }

  void load(const State& state) override {
    learnt_ = state.count("lbfgs.learnt");
    if (is_blank()) return;
    state.copy_out("lbfgs.pairs", rows());
    s_dot_y_ = to_points(state.get("lbfgs.s_dot_y", {held(), held()}));
    y_dot_y_ = to_points(state.get("lbfgs.y_dot_y", {held(), held()}));
  }

  [[nodiscard]] std::vector<std::string> per_parameter_arrays() const override {
    return {"lbfgs.pairs"};
  }

  [[nodiscard]] std::string_view name() const override { return "L-BFGS"; }

  [[nodiscard]] std::string settings() const override {
    return fmt::format("memory: {}\n", options_.memory);
  }

  [[nodiscard]] std::vector<std::pair<std::string, Tensor>> memory() const override {
    return {{"L-BFGS's pairs", pairs_}};
  }

 protected:
  [[nodiscard]] bool is_blank() const override { return learnt_ == 0; }

  /// Hg = γg + Sb − γYa, where Ra = Sᵀg and Rᵀb = (D + γYᵀY)a − γYᵀg. R is the upper triangle of
  /// SᵀY, and D its diagonal.
  [[nodiscard]] Tensor times_inverse_hessian(Objective& objective,
                                             const Tensor& gradient) const override {
    const Eigen::Index last = held() - 1;
    const double gamma = s_dot_y_(last, last) / y_dot_y_(last, last);
    const Points products = products_with(objective, gradient);
    const auto upper = s_dot_y_.triangularView<Eigen::Upper>();
    const Eigen::VectorXd a = upper.solve(products.col(0));
    const Eigen::VectorXd b = upper.transpose().solve(s_dot_y_.diagonal().cwiseProduct(a) +
                                                      gamma * (y_dot_y_ * a - products.col(1)));
    Points shares(held(), 2);
    for (Eigen::Index i = 0; i <= last; ++i) shares.row(slot_of(i)) << b[i], -gamma * a[i];
    return gradient.addmv(rows().t(), to_tensor(shares, at::kDouble).to(pairs_.options()).view(-1),
                          gamma);
  }

  void learn(Objective& objective, const Secant& secant) override {
    // H does not depend on the scale of a pair, and this scale keeps the products near 1.
    const double scale = 1 / std::sqrt(secant.s_dot_y);
    const Tensor pair = pairs_[learnt_++ % options_.memory];
    pair[0].copy_(secant.s).mul_(scale);
    pair[1].copy_(secant.y).mul_(scale);
    const Points products = products_with(objective, pair[1]);
    const Eigen::Index kept = held() - 1;
    for (Points* table : {&s_dot_y_, &y_dot_y_}) {
      Points grown = Points::Zero(held(), held());
      grown.topLeftCorner(kept, kept) = table->bottomRightCorner(kept, kept);
      *table = std::move(grown);
    }
    s_dot_y_.col(kept) = products.col(0);
    s_dot_y_(kept, kept) = 1;
    y_dot_y_.col(kept) = products.col(1);
    y_dot_y_.row(kept) = products.col(1).transpose();
  }

 private:
  [[nodiscard]] std::int64_t held() const {
    return std::min<std::int64_t>(learnt_, options_.memory);
  }
  /// Returns the slot in the ring buffer of the pair that has `age_rank` older ones.
  [[nodiscard]] std::int64_t slot_of(std::int64_t age_rank) const {
    return (learnt_ - held() + age_rank) % options_.memory;
  }
  [[nodiscard]] Tensor rows() const { return pairs_.slice(0, 0, held()).flatten(0, 1); }

  /// Returns a row (s·v, y·v) for each pair, the oldest first.
  [[nodiscard]] Points products_with(Objective& objective, const Tensor& v) const {
    const Points by_slot = to_points(objective.products(rows(), v).view({-1, 2}).cpu());
    Points by_age(held(), 2);
    for (Eigen::Index i = 0; i < held(); ++i) by_age.row(i) = by_slot.row(slot_of(i));
    return by_age;
  }

  LBFGS options_;
  /// A ring buffer of the pairs (s, y).
  Tensor pairs_;
  std::int64_t learnt_ = 0;
  /// The matrices SᵀY (its upper triangle only) and YᵀY, with the oldest pair first.
  Points s_dot_y_;
  Points y_dot_y_;
};

}  // namespace

std::unique_ptr<Method> start(const LBFGS& options, const Subject& subject) {
  require_option(options.memory >= 1 && options.memory <= 10'000, "L-BFGS's memory", options.memory,
                 "from 1 to 10,000");
  return std::make_unique<LbfgsState>(options, subject.parameters);
}

}  // namespace pinn::detail
