#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include <pinn/derivatives/operators.hpp>
#include <pinn/detail/tensors.hpp>
#include <pinn/problem/detail/interfaces.hpp>
#include <pinn/problem/detail/sampler.hpp>

namespace pinn::detail {
namespace {

/// A row has a point on each side of a face, a few roundings from it, so that each is in its own
/// subdomain. Their data are the auxiliary values, the normal, and 1 below the face or −1 above.
Points rows_across(const PDE& problem, const std::vector<Partition::Face>& faces, const Draw& draw,
                   double epsilon) {
  const Geometry& geometry = problem.geometry();
  const auto& [lower, upper] = geometry.bounds();
  Points x(std::ssize(faces) * draw.total, geometry.dim());
  Points normals = Points::Zero(x.rows(), x.cols());
  Eigen::Index count = 0;
  for (const Partition::Face& face : faces) {
    const Points own = Partition::sample(face, geometry, draw);
    x.middleRows(count, own.rows()) = own;
    normals.middleRows(count, own.rows()).col(face.axis).setOnes();
    count += own.rows();
  }
  x.conservativeResize(count, Eigen::NoChange);
  normals.conservativeResize(count, Eigen::NoChange);
  const Points steps =
      normals * (4 * epsilon * lower.cwiseAbs().cwiseMax(upper.cwiseAbs())).asDiagonal();
  const auto side = [&](double sign) {
    return side_by_side(with_auxiliary(problem, x - sign * steps),
                        side_by_side(normals, Points::Constant(count, 1, sign)));
  };
  return side_by_side(side(1), side(-1));
}

Residuals normal_derivatives(const Tensor& x, const Tensor& u, const Tensor& normal,
                             const Tensor&) {
  std::vector<Tensor> derivatives(u.size(1));
  for (int i = 0; i < u.size(1); ++i) {
    derivatives[i] = jacobian(u, x, i).mul(normal).sum(1, /*keepdim=*/true);
  }
  return derivatives;
}

/// Returns the residual that gives one side's signed part of the jump in `quantity` across a face.
DataResidual jump_in(const Flux& quantity, const std::string& name) {
  return [quantity, what = fmt::format("the {}", name)](const Tensor& x, const Tensor& u,
                                                        const Tensor& data) {
    const std::int64_t normal = data.size(1) - 1 - x.size(1);
    std::vector<Tensor> sides =
        quantity(x, u, data.slice(1, normal, -1), data.slice(1, 0, normal)).equations;
    for (Tensor& side : sides) side = per_point(side, x, 1, what).mul(data.slice(1, -1));
    return sides;
  };
}

}  // namespace

PDE with_interfaces(const PDE& problem, const Partition& partition, Precision precision) {
  if (partition.overlaps()) return problem;
  const Interfaces& options = problem.options().interfaces;
  const auto draw = [problem, faces = partition.faces(),
                     epsilon = epsilon_of(dtype_of(precision))](Draw own) {
    own.total = problem.options().interfaces.num_points;
    if (own.sequence == Sequence::grid) {
      own.sequence = Sequence::hammersley;  // unlike a grid, it keeps the total
    }
    return rows_across(problem, faces, own, epsilon);
  };
  if (draw({}).rows() == 0) return problem;

  std::vector<Condition> conditions = problem.conditions();
  const auto tie = [&](const std::string& name, const Flux& quantity) {
    conditions.push_back(AssembledCondition({.name = name,
                                             .dim = partition.dim(),
                                             .residual = jump_in(quantity, name),
                                             .group = 2,
                                             .draw = draw}));
  };
  tie("interface value", [](auto&, auto& u, auto&, auto&) { return u.split(1, 1); });
  tie("interface flux", options.flux ? options.flux : normal_derivatives);
  if (options.residual) {
    tie("interface residual",
        [residual = problem.residual()](auto& x, auto& u, auto&, auto& auxiliary) {
          return residual(x, u, auxiliary);
        });
  }
  return problem.restated(problem.geometry(), std::move(conditions), problem.options());
}

}  // namespace pinn::detail
