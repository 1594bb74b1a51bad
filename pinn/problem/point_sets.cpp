#include <utility>

#include <fmt/format.h>

#include <pinn/detail/tensors.hpp>
#include <pinn/problem/detail/condition_parts.hpp>
#include <pinn/problem/detail/point_set.hpp>
#include <pinn/problem/point_sets.hpp>

namespace pinn {
namespace {

detail::ConditionParts parts_of(const Points& points, const Points& values, Operator observed,
                                const PointSetOptions& options) {
  const auto refuse = [&](const std::string& why) { return detail::refusal_of(options.name, why); };
  if (!observed) throw refuse("has an empty function");
  if (points.size() == 0) throw refuse("has no points");
  if (values.rows() != points.rows() || values.cols() == 0) {
    throw refuse(fmt::format("has values of shape ({}, {}), but needs ({}, 1) or more columns",
                             values.rows(), values.cols(), points.rows()));
  }
  detail::check_batch_size(options.batch_size);
  Points rows = detail::side_by_side(points, values);
  if (const auto row = detail::first_row_not_finite(rows)) {
    throw refuse(fmt::format("has a number that is not finite in row {}", *row));
  }
  const auto residual = [observed = std::move(observed),
                         what = fmt::format("the operator of the condition \"{}\"", options.name)](
                            const Tensor& x, const Tensor& u, const Tensor& targets) {
    return detail::per_point(observed(x, u), x, targets.size(1), what).sub(targets).split(1, 1);
  };
  return {.name = options.name,
          .dim = static_cast<int>(points.cols()),
          .residual = residual,
          .rows = std::move(rows),
          .batch_size = options.batch_size,
          .observed = true};
}

}  // namespace

PointSetBC::PointSetBC(const Points& points, const Points& values, const PointSetOptions& options)
    : Condition(parts_of(
          points, values,
          [options, count = static_cast<int>(values.cols())](const Tensor&, const Tensor& u) {
            return detail::components_of(u, options.component, count, options.name);
          },
          options)) {}

PointSetOperatorBC::PointSetOperatorBC(const Points& points, const Points& values,
                                       Operator observed, const PointSetOptions& options)
    : Condition(parts_of(points, values, std::move(observed), options)) {}

}  // namespace pinn
