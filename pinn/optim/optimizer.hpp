#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <utility>
#include <variant>

#include <pinn/optim/adam.hpp>
#include <pinn/optim/broyden.hpp>
#include <pinn/optim/gauss_newton.hpp>
#include <pinn/optim/lbfgs.hpp>
#include <pinn/optim/soap.hpp>

namespace pinn {

/// Any optimiser's options.
class Optimizer {
 public:
  using Choice = std::variant<Adam, LBFGS, GaussNewton, SSBroyden, SOAP>;

  template <std::convertible_to<Choice> Options>
  Optimizer(Options options)  // NOLINT(google-explicit-constructor)
      : choice_(std::move(options)) {}

  /// This accessor is not part of the stable interface.
  [[nodiscard]] const Choice& choice() const { return choice_; }

 private:
  Choice choice_;
};

/// Why training ended.
enum class Stop : std::uint8_t {
  iterations,
  evaluations,
  time_limit,
  callback,
  small_gradient,
  small_decrease,
  /// No step lowers the loss any more, usually because the floating-point precision is exhausted.
  no_progress,
  /// The `tolerance` option of `solve` is met; `error` means that its `error` option is.
  tolerance,
  error
};

/// Describes the reason in words, such as "the time is up".
[[nodiscard]] std::string_view text_of(Stop stop);

}  // namespace pinn
