#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include <pinn/detail/scope.hpp>
#include <pinn/variable.hpp>

namespace pinn {

Variable::Variable(std::string name, double initial, VariableBounds bounds)
    : name_(std::move(name)), initial_(initial), bounds_(bounds) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  if (name_.empty() || name_.size() > 100 || std::ranges::any_of(name_, is_control)) {
    throw std::invalid_argument(
        "a variable needs a name of 1 to 100 bytes, with no control characters");
  }
  if (std::isfinite(initial) && bounds.lower <= initial && initial <= bounds.upper) return;
  throw std::invalid_argument(
      fmt::format("the variable \"{}\" starts at {}, but must be finite and within [{}, {}]", name_,
                  initial, bounds.lower, bounds.upper));
}

Tensor Variable::operator()() const { return detail::Scope::value_of(*this); }

}  // namespace pinn
