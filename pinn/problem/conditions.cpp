#include <stdexcept>
#include <utility>

#include <ATen/ops/full.h>
#include <fmt/format.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/problem/conditions.hpp>
#include <pinn/problem/detail/sampler.hpp>

namespace pinn {
namespace {

Field constant(double value) {
  return [value](const Tensor& x) { return at::full({x.size(0), 1}, value, x.options()); };
}

auto component_of(const std::string& name, int component) {
  return [=](const Tensor& /*x*/, const Tensor& u) {
    if (component >= 0 && component < u.size(1)) return u.slice(1, component, component + 1);
    throw std::invalid_argument(
        fmt::format("the condition \"{}\" holds component {}, but the solution has {}", name,
                    component, u.size(1)));
  };
}

Residual distance_to(Field value, const DirichletOptions& options) {
  const std::string what = fmt::format("the value of the condition \"{}\"", options.name);
  if (!value) throw std::invalid_argument(what + " is an empty function");
  return [value = std::move(value), what, held = component_of(options.name, options.component)](
             const Tensor& x, const Tensor& u) {
    return held(x, u).sub(detail::per_point(value(x), x, 1, what));
  };
}

detail::Observations observations_of(const Points& points, const Points& values,
                                     const PointSetOptions& options) {
  const auto refuse = [&](const std::string& why) {
    return std::invalid_argument(fmt::format("the condition \"{}\" {}", options.name, why));
  };
  if (points.size() == 0) throw refuse("has no points");
  if (values.rows() != points.rows() || values.cols() != 1) {
    throw refuse(fmt::format("has values of shape ({}, {}), but needs ({}, 1)", values.rows(),
                             values.cols(), points.rows()));
  }
  detail::check_batch_size(options.batch_size);
  Points rows(points.rows(), points.cols() + 1);
  rows << points, values;
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    if (rows.row(row).allFinite()) continue;
    throw refuse(fmt::format("has a number that is not finite in row {}", row));
  }
  return {.rows = std::move(rows), .batch_size = options.batch_size};
}

}  // namespace

Condition::Condition(std::string name, Geometry geometry, Predicate where, Residual residual)
    : name_(std::move(name)),
      geometry_(std::move(geometry)),
      where_(std::move(where)),
      residual_(std::move(residual)) {}

Condition::Condition(std::string name, detail::Observations observations, Residual residual)
    : name_(std::move(name)),
      observations_(std::make_shared<detail::Observations>(std::move(observations))),
      residual_(std::move(residual)) {}

int Condition::dim() const {
  return geometry_ ? geometry_->dim() : static_cast<int>(observations_->rows.cols()) - 1;
}

bool Condition::applies_to(const Point& x) const {
  return geometry_ && geometry_->on_boundary(x) && (!where_ || where_(x));
}

DirichletBC::DirichletBC(const Geometry& geometry, double value, const DirichletOptions& options)
    : DirichletBC(geometry, constant(value), options) {}

DirichletBC::DirichletBC(const Geometry& geometry, Field value, const DirichletOptions& options)
    : Condition(options.name, geometry, options.where, distance_to(std::move(value), options)) {}

PointSetBC::PointSetBC(const Points& points, const Points& values, const PointSetOptions& options)
    : Condition(options.name, observations_of(points, values, options),
                component_of(options.name, options.component)) {}

}  // namespace pinn
