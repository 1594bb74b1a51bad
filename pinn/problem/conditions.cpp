#include <stdexcept>
#include <utility>

#include <ATen/ops/full.h>
#include <fmt/format.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/problem/conditions.hpp>

namespace pinn {
namespace {

Field constant(double value) {
  return [value](const Tensor& x) { return at::full({x.size(0), 1}, value, x.options()); };
}

Residual distance_to(Field value, const DirichletOptions& options) {
  const std::string what = fmt::format("the value of the condition \"{}\"", options.name);
  if (!value) throw std::invalid_argument(what + " is an empty function");
  return [value = std::move(value), what, options](const Tensor& x, const Tensor& u) {
    if (options.component < 0 || options.component >= u.size(1)) {
      throw std::invalid_argument(
          fmt::format("the condition \"{}\" holds component {}, but the solution has {}",
                      options.name, options.component, u.size(1)));
    }
    const Tensor held = u.slice(1, options.component, options.component + 1);
    return held.sub(detail::per_point(value(x), x, 1, what));
  };
}

}  // namespace

Condition::Condition(std::string name, Geometry geometry, Predicate where, Residual residual)
    : name_(std::move(name)),
      geometry_(std::move(geometry)),
      where_(std::move(where)),
      residual_(std::move(residual)) {}

bool Condition::applies_to(const Point& x) const {
  return geometry_.on_boundary(x) && (!where_ || where_(x));
}

DirichletBC::DirichletBC(const Geometry& geometry, double value, const DirichletOptions& options)
    : DirichletBC(geometry, constant(value), options) {}

DirichletBC::DirichletBC(const Geometry& geometry, Field value, const DirichletOptions& options)
    : Condition(options.name, geometry, options.where, distance_to(std::move(value), options)) {}

}  // namespace pinn
