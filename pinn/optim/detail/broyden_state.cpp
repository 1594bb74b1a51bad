#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <ATen/ops/eye.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include <pinn/optim/detail/quasi_newton.hpp>

namespace pinn::detail {
namespace {

/// The parameters τ and φ of the update H ← (H − uuᵀ/y·u + φ·(y·u)·vvᵀ) / τ + ssᵀ/s·y, with u = Hy
/// and v = s/s·y − u/y·u.
struct Scaling {
  double tau = 1;
  double phi = 1;
};

/// Returns Al-Baali's choice of τ and φ, for b = sᵀH⁻¹s / s·y and h = yᵀHy / s·y, with n
/// parameters.
Scaling broyden_scaling(double b, double h, double n) {
  const double a = b * h - 1;
  const double tau = std::min(1.0, 1 / b);
  // With s along Hy, all members of the family are BFGS.
  if (a < 1e-12 || n < 2) return {tau, 1};
  const double rho = std::min(1.0, h * (1 - std::sqrt(a / (1 + a))));
  const double theta = std::max((rho - 1) / a, std::min(1 / rho, (1 - b) / b));
  const double sigma = 1 + a * theta;
  const double root = std::pow(sigma, 1 / (1 - n));
  return {theta > 0 ? tau * std::min(root, 1 / theta) : std::min(tau * root, sigma),
          (1 - theta) / sigma};
}

class BroydenState final : public QuasiNewton {
 public:
  BroydenState(const SSBroyden& options, const Tensor& parameters)
      : QuasiNewton("SSBroyden", {options.ftol, options.gtol, options.max_line_search}),
        options_(options),
        size_(parameters.numel()),
        device_(parameters.device()) {}

  void restart() override { inverse_ = Tensor(); }

  void save(State& state) const override {
    state.put_count("broyden.learnt", is_blank() ? 0 : 1);
    if (!is_blank()) state.put("broyden.inverse", inverse_);
  }

  void load(const State& state) override {
    restart();
    if (state.count("broyden.learnt") == 0) return;
    inverse_ = state.get("broyden.inverse", {size_, size_}).to(device_, at::kDouble, false, true);
  }

  [[nodiscard]] std::string_view name() const override {
    return options_.bfgs ? "SSBFGS" : "SSBroyden";
  }

  [[nodiscard]] std::string settings() const override { return {}; }

 protected:
  [[nodiscard]] bool is_blank() const override { return !inverse_.defined(); }

  [[nodiscard]] Tensor times_inverse_hessian(Objective& /*objective*/,
                                             const Tensor& gradient) const override {
    return inverse_.mv(gradient.to(at::kDouble)).to(gradient.scalar_type());
  }

  void learn(Objective& /*objective*/, const Secant& secant) override {
    const Tensor s = secant.s.to(at::kDouble);
    const Tensor y = secant.y.to(at::kDouble);
    const double sy = secant.s_dot_y;
    double b = -secant.length * secant.s_dot_g / sy;
    if (is_blank()) {
      const double scale = sy / y.dot(y).item<double>();
      inverse_ = at::eye(size_, s.options()).mul_(scale);
      b /= scale;
    }
    const Tensor u = inverse_.mv(y);
    const auto yu = y.dot(u).item<double>();
    const auto [tau, phi] = options_.bfgs ? Scaling{std::min(1.0, 1 / b), 1}
                                          : broyden_scaling(b, yu / sy, static_cast<double>(size_));
    // Rounding has cost H its positive curvature.
    if (!std::isfinite(tau + phi) || yu <= 0 || tau <= 0) return;
    const double mixed = -phi / (tau * sy);
    const Tensor shares = at::tensor(
        {(phi - 1) / (tau * yu), mixed, mixed, (1 + phi * yu / (tau * sy)) / sy}, at::kDouble);
    const Tensor pair = at::stack({u, s});
    inverse_.addmm_(pair.t(), shares.view({2, 2}).to(device_).mm(pair), 1 / tau);
  }

 private:
  SSBroyden options_;
  std::int64_t size_;
  at::Device device_;
  /// The estimate H of the inverse Hessian, in float64; undefined while H is the identity.
  Tensor inverse_;
};

}  // namespace

std::unique_ptr<Method> start(const SSBroyden& options, const Subject& subject) {
  require_one_network("SSBroyden", subject);
  if (subject.parameters.numel() > 20'000) {
    throw std::invalid_argument(fmt::format(
        "SSBroyden takes at most 20,000 parameters, and the model has {}; use L-BFGS or SOAP",
        subject.parameters.numel()));
  }
  return std::make_unique<BroydenState>(options, subject.parameters);
}

}  // namespace pinn::detail
