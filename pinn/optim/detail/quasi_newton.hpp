#pragma once

#include <optional>

#include <pinn/optim/detail/method.hpp>

namespace pinn::detail {

/// The loop of the methods that search along −Hg, for an estimate H of the inverse Hessian.
class QuasiNewton : public Search {
 public:
  [[nodiscard]] std::variant<Trial, Stop> step(Objective& objective, const Trial& here) final;

 protected:
  struct Limits {
    double ftol = 0;
    double gtol = 0;
    int max_line_search = 0;
  };

  /// A step s = −length · Hg that was taken, and the change y in the gradient. s·y is positive.
  struct Secant {
    Tensor s;
    Tensor y;
    double s_dot_y = 0;
    double s_dot_g = 0;
    double length = 0;
  };

  /// `name` is the optimiser's name in error messages.
  QuasiNewton(std::string_view name, Limits limits);

  /// Whether H is still the identity.
  [[nodiscard]] virtual bool is_blank() const = 0;
  [[nodiscard]] virtual Tensor times_inverse_hessian(Objective& objective,
                                                     const Tensor& gradient) const = 0;
  virtual void learn(Objective& objective, const Secant& secant) = 0;

 private:
  [[nodiscard]] std::optional<Trial> search(Objective& objective, const Trial& here);

  Limits limits_;
  bool has_levelled_off_ = false;
};

}  // namespace pinn::detail
