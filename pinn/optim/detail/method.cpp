#include <cmath>
#include <stdexcept>

#include <fmt/format.h>

#include <pinn/optim/detail/method.hpp>

namespace pinn::detail {

std::unique_ptr<Method> method_of(const Optimizer& optimizer, const Subject& subject) {
  return std::visit([&](const auto& options) { return start(options, subject); },
                    optimizer.choice());
}

void require_one_network(std::string_view optimizer, const Subject& subject) {
  if (subject.sparsity.segments.empty()) return;
  throw std::invalid_argument(fmt::format(
      "{} cannot train a decomposed network; use Gauss-Newton, L-BFGS or Adam", optimizer));
}

void require_option(bool holds, std::string_view option, double value, std::string_view range) {
  if (holds && std::isfinite(value)) return;
  throw std::invalid_argument(fmt::format("{} is {}, but must be {}", option, value, range));
}

}  // namespace pinn::detail
